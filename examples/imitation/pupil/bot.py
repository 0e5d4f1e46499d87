import numpy as np

from harness.envs import PolicyBot
from harness.sdk import run

W = dict(np.load("weights.npz"))


class Pupil(PolicyBot):
    def choose(self, observation, mask):
        hidden = np.maximum((observation - W["mean"]) / W["spread"] @ W["w1"] + W["b1"], 0)
        return np.where(mask, hidden @ W["w2"] + W["b2"], -np.inf).argmax()


run(Pupil)
