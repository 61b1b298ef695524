import pytest

from ctxmode_index.search.roles import Role, role_of

PATHS = {
    Role.SOURCE: "src/app.py lib/profile.rb src/com/example/Main.java app/contest.py locale/en.ts",
    Role.TEST: "tests/a.py a_test.go src/a.spec.ts App.Tests/A.cs src/ATest.java test/README.md",
    Role.EXAMPLE: "examples/a.rs _examples/a/main.go benches/a.rs",
    Role.MANUAL: "README.md docs/conf.py guide.rst LICENSE",
    Role.CHANGELOG: "CHANGELOG.md History.md docs/releases/2.2.txt",
    Role.TRANSLATION: "app/locale/de/LC_MESSAGES/app.po src/locale/zh-cn.js i18n/fr.json",
    Role.VENDORED: "third_party/zlib/zlib.c single_include/json.hpp",
    Role.TOOLING: ".github/workflows/ci.yml Makefile CMakeLists.txt vite.config.ts Cargo.toml",
    Role.DATA: "data/cities.csv settings.yaml",
}


@pytest.mark.parametrize("role", Role)
def test_a_path_tells_its_role(role):
    assert {path: role_of(path) for path in PATHS[role].split()} == dict.fromkeys(
        PATHS[role].split(), role
    )
