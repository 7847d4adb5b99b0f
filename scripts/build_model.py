"""Rebuild the shipped model: python scripts/build_model.py MOTION_FOLDER"""

from pathlib import Path

import click

from actpose.errors import InputError
from actpose.formats.model import SHIPPED_MODEL, save_model
from actpose.training.shipped.model import build_model


@click.command()
@click.argument("motion", type=click.Path(path_type=Path))
@click.option("-o", "--out", type=click.Path(path_type=Path), default=SHIPPED_MODEL, help="Not the package's own file.")
def main(motion: Path, out: Path) -> None:
    """Train on the BVH files in MOTION/mhad, MOTION/accad and MOTION/cmu, and replace the package's model."""
    try:
        model = build_model(motion)
    except InputError as error:
        raise click.ClickException(str(error)) from error
    save_model(out, model)
    click.echo(f"Wrote {out}: {out.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
