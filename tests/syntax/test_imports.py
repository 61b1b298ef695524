import pytest

from ctxmode_index.syntax.imports import imports_in
from ctxmode_index.syntax.languages import language_named


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("python", "import a.b, c as d", "b=a.b d=c"),
        (
            "python",
            "from ..a import (\n  b,  # why\n  c as d,\n)\nfrom e import *",
            "b=..a:b d=..a:c *=e",
        ),
        ("typescript", "import A, { type b, c as d } from './m'", "A=./m:default b=./m:b d=./m:c"),
        ("typescript", 'import * as ns from "m"\nexport * from "./n"', "ns=m *=./n"),
        ("javascript", "const { a: b } = require('m'); const c = require('n')", "b=m:a c=n"),
        ("go", 'package p\nimport (\n\t"a/b/v2"\n\tx "c"\n)\nimport "d"', "b=a/b/v2 x=c d=d"),
        ("rust", "use a::{self, b::{c as d, *}, e};\nmod f;", "f=self:f a=a d=a::b:c *=a::b e=a:e"),
        ("java", "import a.B;\nimport static a.B.c;\nimport d.*;", "B=a.B:B c=a.B:c *=d"),
    ],
)
def test_each_import_binds_a_local_name(language, text, expected):
    found = imports_in(text, language_named(language))
    assert (
        " ".join(f"{i.local}={i.module}{f':{i.name}' if i.name else ''}" for i in found) == expected
    )
