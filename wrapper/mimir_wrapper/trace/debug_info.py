"""The build id and the line tables of an ELF file."""

import posixpath
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from elftools.dwarf.dwarfinfo import DWARFInfo
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import NoteSection

from mimir_wrapper.binary.objects import Unreadable


class Location(NamedTuple):
    file: str
    line: int  # from 1, like the column, which counts code points
    column: int


def build_id(path: Path) -> str:
    """As much of it as the runtime reads."""
    with path.open("rb") as file:
        notes = ELFFile(file).get_section_by_name(".note.gnu.build-id")
        if not isinstance(notes, NoteSection):
            raise Unreadable("the linker gave it no build id")
        return str(next(notes.iter_notes())["n_desc"][:16])


def locations(path: Path, addresses: Iterable[int]) -> dict[int, Location]:
    wanted = sorted(addresses)
    with path.open("rb") as file:
        dwarf = ELFFile(file).get_dwarf_info(relocate_dwarf_sections=False)
        ranges = dwarf.get_aranges()
        found = map(ranges.cu_offset_at_addr, wanted) if ranges else ()
        units = {offset for offset in found if offset is not None}
        return {address: place for offset in units for address, place in _in_unit(dwarf, offset, wanted)}


def _in_unit(dwarf: DWARFInfo, offset: int, wanted: list[int]) -> Iterator[tuple[int, Location]]:
    unit = dwarf.get_CU_at(offset)
    program = dwarf.line_program_for_CU(unit)
    if program is None:
        return
    folder = unit.get_top_DIE().attributes["DW_AT_comp_dir"].value
    first = 0 if program["version"] >= 5 else 1
    folders = [b""] * first + list(program["include_directory"])
    files = [posixpath.join(folder, folders[each.dir_index], each.name) for each in program["file_entry"]]
    for row, after in pairwise(entry.state for entry in program.get_entries() if entry.state):
        if not row.end_sequence:
            for address in wanted[bisect_left(wanted, row.address) : bisect_left(wanted, after.address)]:
                yield address, Location(files[row.file - first].decode(errors="replace"), row.line, row.column)
