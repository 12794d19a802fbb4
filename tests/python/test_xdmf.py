"""--xdmf describes the whole-grid results to ParaView."""

from xml.etree import ElementTree

import h5py
import numpy as np
import pytest

from kwave_file import problem, write_input
from small_problem import names_in


@pytest.fixture
def source(tmp_path):
    return write_input(tmp_path / "in.h5", problem((8, 6, 5), spacing=(1e-3, 2e-3, 4e-3)))


def test_the_sidecar_refers_to_each_whole_grid_result(sonotile, source):
    output = source.with_name("a <b> & 'é' %s.h5")
    sonotile.on("cpu").solve(source, output, "--xdmf", "-p", "--p_max_all", "--u_final")
    grid = ElementTree.parse(output.with_suffix(".xdmf")).find("Domain/Grid")
    origin, spacing = (np.array(item.text.split(), float) for item in grid.find("Geometry"))
    np.testing.assert_allclose([origin, spacing], [[-8e-3, -6e-3, -4e-3], [4e-3, 2e-3, 1e-3]])
    items = {item.get("Name"): item[0] for item in grid.findall("Attribute")}
    assert list(items) == ["p_max_all", "ux_final", "uy_final", "uz_final"]
    for name, item in items.items():
        path, dataset = item.text.split(":")
        with h5py.File(output.parent / path) as file:
            assert file[dataset].name == f"/{name}"
            assert item.get("Dimensions") == " ".join(map(str, file[dataset].shape))


def test_a_sidecar_that_cannot_be_written_is_refused_before_the_run(sonotile, source):
    cpu, flags = sonotile.on("cpu"), ("--xdmf", "--p_final", "--benchmark", 10**12)
    assert "no colon" in cpu.refuse(source, source.with_name("12:30.h5"), *flags)
    assert "printable" in cpu.refuse(source, source.with_name("a\ufffe.h5"), *flags)
    source = source.rename(source.with_name("out.xdmf"))
    assert "input" in cpu.refuse(source, source.with_name("out.h5"), *flags)
    assert names_in(source.parent) == ["out.xdmf"]


def test_without_a_whole_grid_result_there_is_a_warning_and_no_sidecar(sonotile, source):
    source.with_name("out.xdmf").write_text("of an older result")
    done = sonotile.on("cpu").run("-i", source, "-o", source.with_name("out.h5"), "--xdmf")
    assert "--xdmf has no effect" in done.stderr
    assert names_in(source.parent) == ["in.h5", "out.h5"]


@pytest.mark.parametrize("name", ["out.h5", "link.h5"])
def test_an_earlier_sidecar_goes_with_its_result(sonotile, source, name):
    cpu, output = sonotile.on("cpu"), source.with_name("out.h5")
    source.with_name("link.h5").symlink_to(output)
    cpu.solve(source, output, "--p_final", "--xdmf")
    cpu.refuse(source, source.with_name(name), "--typo")
    assert output.with_name("out.xdmf.sonotile-previous").exists()
    cpu.solve(source, source.with_name(name), "--p_final")
    assert names_in(source.parent) == ["in.h5", "link.h5", "out.h5"]


def test_an_xdmf_file_of_the_users_own_stays(sonotile, source):
    text = "<Xdmf><DataItem>./out.h5:/p_final</DataItem></Xdmf>"
    source.with_name("out.xdmf").write_text(text)
    sonotile.on("cpu").solve(source, source.with_name("out.h5"), "--p_final")
    assert source.with_name("out.xdmf").read_text() == text
