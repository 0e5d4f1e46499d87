"""`harness schema`."""

import click


@click.command()
@click.argument("name", type=click.Choice(["config", "bot", "message", "reply"]), required=False)
def schema(name: str | None) -> None:
    """Print JSON Schemas for configs and the protocol.

    `config` describes a tournament's config, `bot` a bot.yaml, `message` a message to a bot, and
    `reply` a bot's reply. With no name, all four are printed in one object.
    """
    from harness.authoring.schemas import all_schemas
    from harness.storage.record_files import to_json

    schemas = all_schemas()
    click.echo(to_json(schemas[name] if name else schemas, indent=2))
