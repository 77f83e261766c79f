"""The conformance suite of tests/src/conformance."""

import os

import pytest
from browser import SETUPS, Scriptable, Setup
from playwright.sync_api import Error


@pytest.mark.parametrize("setup", SETUPS, ids=str)
def test_conformance(tab: Scriptable, setup: Setup) -> None:
    setup.load_tester(tab)
    tab.run("void (window.tester = await Tester.open(...args))", setup.backend, setup.bare)
    assert tab.run("tester.backend()") == setup.backend
    wanted = os.environ.get("TERCET_TEST_CASES", "")
    cases = [(index, name) for index, name in enumerate(tab.run("Tester.cases()")) if wanted in name]
    assert cases
    failures = []
    for index, name in cases:
        try:
            tab.run("tester.run_case(...args)", index)
            tab.check_console()
        except (Error, AssertionError) as error:
            failures.append(f"{name}: {str(error).partition('    at ')[0]}")
    if failures:
        pytest.fail("\n".join(failures), pytrace=False)
