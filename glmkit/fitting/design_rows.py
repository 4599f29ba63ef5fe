"""The engine's view of a design's rows."""

from __future__ import annotations

from dataclasses import replace

from glmkit.design import Design
from glmkit.engine.rows import LocalRows, Rows

# Up to this many cells, a packed copy is cheap and makes every pass quicker.
_MOST_PACKED_CELLS = 4_000_000


def rows_of(design: Design, *, many_passes: bool) -> Rows:
    if design.arrays is None:
        from glmkit.partitions.held_rows import PartitionedRows

        frame, encode, count = (
            design.dataset.frame,
            design.encoder.with_checksum,
            design.counts.used,
        )
        return PartitionedRows(frame, encode, count, design.checksum, many_passes=many_passes)
    arrays = replace(design.arrays, units=design.units)
    if design.copies:
        arrays = design.copies.stacked(design.recipe, arrays.units)
    small = len(arrays) * len(arrays.parts) <= _MOST_PACKED_CELLS
    return LocalRows(arrays, packed=many_passes or small)
