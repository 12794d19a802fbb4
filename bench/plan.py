"""Times `sonotile plan` on a synthetic whole head: each part, the whole process, and its memory.

The plan has one target, a calibration in water and an 80 s protocol. `sonotile` must be on PATH.
Other arguments, such as --backend gpu, go to `sonotile plan`.
"""

import argparse
import json
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HEAD = Path(__file__).resolve().parents[1] / "examples/demo/synthetic_head.py"
PLAN = """
scan = {{ ct = "head.nii.gz" }}
drive = {{ frequency_hz = {frequency}, free_field_isppa_w_cm2 = 20 }}
protocol = {{ pulse_duration_s = 0.02, pulse_interval_s = 0.2, train_duration_s = 80 }}
grid = {{ points_per_wavelength = 6 }}
targets = [{{ name = "left", position_mm = [-95, 0, 20], target_mm = [-30, 0, 10] }}]

[transducer]
type = "annular"
curvature_radius_mm = 63.2
diameters_mm = [[0, 32.5], [33, 45.8], [46.2, 55.6], [56.1, 64]]
"""


def watch_gpu_memory() -> "subprocess.Popen[str] | None":
    """Prints the MiB that are in use on the first GPU, every 50 ms."""
    if not shutil.which("nvidia-smi"):
        return None
    query = ["--query-gpu=memory.used", "--format=csv,noheader,nounits", "--id=0", "--loop-ms=50"]
    return subprocess.Popen(["nvidia-smi", *query], stdout=subprocess.PIPE, text=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--frequency", type=float, default=500e3, help="in Hz")
    parser.add_argument("--voxel_mm", default="1", help="of the scan")
    options, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        scan = [sys.executable, str(HEAD), "head.nii.gz", "--voxel_mm", options.voxel_mm]
        subprocess.run(scan, cwd=folder, check=True)
        (folder / "plan.toml").write_text(PLAN.format(frequency=options.frequency))
        # An empty cache makes the run compile its kernels, as a user's first run does.
        command = ["sonotile", "plan", f"{name}/plan.toml", "--kernel_cache", f"{name}/kernels"]
        watcher, start = watch_gpu_memory(), time.perf_counter()
        try:
            subprocess.run([*command, *flags], check=True)
        finally:
            print(f"{time.perf_counter() - start:6.1f} s  the whole process")
            host = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
            print(f"Peak host memory: {host:,.0f} MiB")
            if watcher:
                watcher.terminate()
                samples = [int(word) for word in watcher.communicate()[0].split()]
                print(f"Peak GPU memory: {max(samples):,} MiB, of {len(samples)} samples")
        report = json.loads((folder / "plan_results/report.json").read_text())
    in_situ, thermal = report["targets"][0]["in_situ"], report["thermal"]
    rises = ", ".join(f"{kind} {values['max_rise_c']:.3f}" for kind, values in thermal.items())
    print(f"Peak in the brain: {in_situ['peak_pressure_pa'] / 1e3:.1f} kPa. Rises in °C: {rises}.")


if __name__ == "__main__":
    main()
