"""Sizes a Java bot's heap by the memory limit. Java itself would go by the machine's memory."""

from msgspec.structs import replace

from harness.versions.snapshot import Snapshot

# How a hand-in with no command of its own begins, up to its jars. Labels are made from these
# words, so they must stay as they are, although the heap's size is replaced at launch.
DEFAULT_JAVA = ("java", "-Xmx256m", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-cp", ".classes")


def with_java_heap(bot: Snapshot, memory: int | None) -> Snapshot:
    """Give a bot that `java` starts three quarters of `memory` bytes as its heap, under its label.

    The rest is for Java itself. A bot that sizes its own heap, and any other bot, is unchanged.
    """
    command = bot.manifest.command
    if command[0] != "java":
        return bot
    arguments = command[1:]
    if bot.is_handed_in and " ".join(command).startswith(" ".join(DEFAULT_JAVA)):
        arguments = command[2:]
    settings = " ".join([*arguments, *bot.manifest.env.values()])
    if any(flag in settings for flag in ("-Xmx", "-Xms", "-XX:MaxRAM", "-XX:MaxHeapSize")):
        return bot
    heap = [f"-Xmx{memory * 3 // 4 >> 20}m"] if memory else []
    return replace(bot, manifest=replace(bot.manifest, command=("java", *heap, *arguments)))
