"""C and C++."""

from ctxmode_index.languages.quoting import Quoted
from ctxmode_index.languages.record import Language, Notation

_QUOTED = (
    Quoted(r'(?<=R)"(?P<fence>\w*+)\(.*?\)(?P=fence)"'),
    Quoted(r"(?<=include )<[^>\n]*+>|(?<=\d)'(?=\d\d)"),
)

C = Language(
    "c",
    files=".c",
    grammar="tree_sitter_c:language",
    queries="c",
    blocks="compound_statement case_statement",
    notation=Notation(has_preprocessor=True),
    family="cpp",
    quoted=_QUOTED,
)
CPP = Language(
    "cpp",
    # A .h file may be either, and the C++ grammar reads C far better than C's reads C++.
    files=".cpp .cc .cxx .c++ .h .hpp .hh .hxx .h++ .inl .ipp .tcc .cu .cuh .ino",
    aliases="c++ cuda cuda-cpp",
    grammar="tree_sitter_cpp:language",
    queries="cpp c",
    blocks="compound_statement case_statement",
    notation=Notation(has_preprocessor=True),
    has_implicit_self=True,
    quoted=_QUOTED,
)
