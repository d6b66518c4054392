"""Makes a loaded library answer to its name without a number, on Linux.

The loader takes a name for a loaded library only if that is its SONAME. So an ELF file without
any code is loaded that has the name as its SONAME, and needs the library. Symbols are looked up
through it.
"""

import ctypes
import struct
import tempfile

LOAD, DYNAMIC, GNU_STACK = 1, 2, 0x6474E551
NEEDED, HASH, STRTAB, SYMTAB, STRSZ, SYMENT, SONAME = 1, 4, 5, 6, 10, 11, 14
READ_WRITE = 6
HEADER, SEGMENT, ENTRY, SYMBOL = 64, 56, 16, 24


def forwarder(name: str, real: str) -> bytes:
    strings = "\0{}\0{}\0".format(name, real).encode()
    # One bucket and one chain, both empty, for the one symbol that every table starts with.
    hash_table = struct.pack("<4I", 1, 1, 0, 0)
    dynamic_at = HEADER + 3 * SEGMENT
    hash_at = dynamic_at + 8 * ENTRY
    symbols_at = hash_at + len(hash_table)
    strings_at = symbols_at + SYMBOL
    size = strings_at + len(strings)

    header = b"\x7fELF\x02\x01\x01".ljust(16, b"\0")
    header += struct.pack("<2HI3QI6H", 3, 62, 1, 0, HEADER, 0, 0, HEADER, SEGMENT, 3, 0, 0, 0)
    segments = [(LOAD, 0, size, 4096), (DYNAMIC, dynamic_at, 8 * ENTRY, 8), (GNU_STACK, 0, 0, 16)]
    for kind, at, length, alignment in segments:
        header += struct.pack("<2I6Q", kind, READ_WRITE, at, at, at, length, length, alignment)
    entries = [(SONAME, 1), (NEEDED, len(name) + 2), (HASH, hash_at), (STRTAB, strings_at)]
    entries += [(SYMTAB, symbols_at), (STRSZ, len(strings)), (SYMENT, SYMBOL), (0, 0)]
    dynamic = b"".join(struct.pack("<2Q", *entry) for entry in entries)
    return header + dynamic + hash_table + bytes(SYMBOL) + strings


def add(name: str, real: str) -> None:
    with tempfile.NamedTemporaryFile(suffix=name) as file:
        file.write(forwarder(name, real))
        file.flush()
        ctypes.CDLL(file.name)
