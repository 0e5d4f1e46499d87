"""Teaches a small network to imitate exported decisions.

Usage: python train.py decisions.jsonl pupil/weights.npz
"""

import json
import sys
from itertools import groupby

import numpy as np

from harness.envs import make_encoder

HIDDEN, BATCH, EPOCHS, RATE = 128, 256, 20, 0.003


def examples(path):
    """Give each decision's observation, mask and chosen action."""
    with open(path, encoding="utf-8") as lines:
        for _, decisions in groupby(map(json.loads, lines), key=lambda d: d["match"]):
            encoders = {}  # An encoder follows one seat through one match.
            for d in decisions:
                if (seat := d["seat"]) not in encoders:
                    encoders[seat] = make_encoder(d["game"], d["players"], d["options"], seat=seat)
                observation, mask = encoders[seat].encode(d)
                if not d["by_stand_in"]:
                    yield observation, mask, encoders[seat].index(d["action"])


def gradients(weights, observations, masks, actions):
    """Give the cross-entropy of a batch, and its gradient for each of the weights."""
    hidden = np.maximum(observations @ weights["w1"] + weights["b1"], 0)
    logits = np.where(masks, hidden @ weights["w2"] + weights["b2"], -np.inf)
    error = np.exp(logits - logits.max(axis=1, keepdims=True))
    error /= error.sum(axis=1, keepdims=True)
    chosen = np.arange(len(actions)), actions
    loss = -np.log(error[chosen] + 1e-9).mean()
    error[chosen] -= 1
    back = error @ weights["w2"].T * (hidden > 0)
    slopes = {"w1": observations.T @ back, "b1": back.sum(axis=0)}
    return loss, slopes | {"w2": hidden.T @ error, "b2": error.sum(axis=0)}


def train(observations, masks, actions):
    """Fit a network with one hidden layer, by RMSProp with a falling rate."""
    random, inputs, outputs = np.random.default_rng(1), observations.shape[1], masks.shape[1]
    mean, spread = observations.mean(axis=0), observations.std(axis=0) + 0.01
    observations = (observations - mean) / spread
    shapes = {"w1": (inputs, HIDDEN), "b1": HIDDEN, "w2": (HIDDEN, outputs), "b2": outputs}
    weights = {k: random.standard_normal(shape, np.float32) * 0.05 for k, shape in shapes.items()}
    squares = dict.fromkeys(weights, 1.0)
    for epoch in range(EPOCHS):
        losses, rate = [], RATE * (1 - epoch / EPOCHS)
        for rows in np.array_split(random.permutation(len(actions)), len(actions) // BATCH + 1):
            loss, slopes = gradients(weights, observations[rows], masks[rows], actions[rows])
            losses.append(loss)
            for name, slope in slopes.items():
                squares[name] = 0.99 * squares[name] + 0.01 * slope**2
                weights[name] -= rate * slope / np.sqrt(squares[name] + 1e-8)
        print(f"epoch {epoch + 1}: loss {np.mean(losses):.3f}")
    return weights | {"mean": mean, "spread": spread}


if __name__ == "__main__":
    source, target = sys.argv[1:]
    decisions = list(examples(source))
    if not decisions:
        sys.exit(f"{source} holds no decisions; run the tournament, and then export it again")
    observations, masks, actions = map(np.array, zip(*decisions, strict=True))
    print(f"{len(actions):,} decisions")
    np.savez(target, **train(observations, masks, actions))
