"""What WebGPU refuses after the call has returned. The page spoils a call on its way, since Tercet makes no such call."""

import pytest
from browser import Setup, Tab
from playwright.sync_api import Error

# Until `spoiled` is cleared, `change` is applied to the arguments of a method.
SPOIL = """{
  const [owner, name, change] = args, { prototype } = window[owner], method = prototype[name];
  window.spoiled = true;
  prototype[name] = function (...given) {
    if (spoiled) new Function("given", change)(given);
    return method.apply(this, given);
  };
}"""
BAD_MODULE = ("GPUDevice", "createShaderModule", "given[0].code += ' const broken = no_such_name;'")
BAD_PIPELINE = ("GPUDevice", "createRenderPipeline", "given[0].multisample.count = 3")
BAD_COMPUTE = ("GPUDevice", "createComputePipeline", "given[0].compute.entryPoint = 'no_such_entry'")
BAD_DRAW = ("GPURenderPassEncoder", "setBindGroup", "given[0] = 3")


def start(tab: Tab, spoil: tuple[str, str, str]) -> None:
    Setup("wgpu").load_tester(tab)
    tab.run("void (window.tester = await Tester.open('wgpu', false))")
    tab.run(SPOIL, *spoil)


def still_draws(tab: Tab) -> None:
    tab.run("void (spoiled = false)")
    tab.run("tester.start_filler()")
    tab.run("tester.wait_for_filler()")
    tab.run("tester.fill_and_read()")


@pytest.mark.parametrize(("spoil", "cause"), [(BAD_MODULE, "no_such_name"), (BAD_PIPELINE, "count")])
def test_polling_a_pipeline_gives_the_verdict(tab: Tab, spoil: tuple[str, str, str], cause: str) -> None:
    start(tab, spoil)
    tab.run("tester.start_filler()")
    for call in ["wait_for_filler", "wait_for_filler", "fill_and_read", "fill_and_read"]:
        with pytest.raises(Error, match=f"(?s)refused pipeline `filler`.*{cause}"):
            tab.run(f"tester.{call}()")
    still_draws(tab)


def test_a_picture_drawn_before_the_verdict_is_an_error(tab: Tab) -> None:
    tab.expected += ["Invalid"]
    start(tab, BAD_MODULE)
    with pytest.raises(Error, match="(?s)refused pipeline `filler`.*no_such_name"):
        tab.run("(tester.start_filler(), tester.fill_and_read())")
    still_draws(tab)


def test_a_refused_compute_pipeline_is_an_error(tab: Tab) -> None:
    tab.expected += ["Invalid"]
    start(tab, BAD_COMPUTE)
    case = tab.run("Tester.cases()").index("compute::each_dispatch_sees_the_one_before")
    with pytest.raises(Error, match="(?s)refused pipeline.*no_such_entry"):
        tab.run("tester.run_case(...args)", case)


def test_a_dropped_submission_is_an_error(tab: Tab) -> None:
    tab.expected += ["Invalid", "bind group"]
    start(tab, BAD_DRAW)
    tab.run("tester.start_filler()")
    tab.run("tester.wait_for_filler()")
    for _ in range(20):
        with pytest.raises(Error, match="(?s)refused an earlier call.*bind group"):
            tab.run("tester.fill_and_read()")
    still_draws(tab)
