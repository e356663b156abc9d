"""Try every model in pybullet_data: read its shapes, compare them with PyBullet's rays, and float it.

    python scripts/check_models.py               # all of them
    python scripts/check_models.py --sample 20   # of the 1,000 similar random_urdfs, only 20
    python scripts/check_models.py r2d2.urdf mjcf/ant.xml --json

Models run in a child process, so that a crash is reported and does not end the survey.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pybullet as p
import pybullet_data
from tqdm import tqdm
from trimesh.triangles import closest_point

import pybullet_hydro
from pybullet_hydro.bullet.shapes.colliders import Collider, read_visuals
from pybullet_hydro.bullet.shapes.inertial_frames import collider_frame
from pybullet_hydro.bullet.shapes.link_poses import read_joints
from pybullet_hydro.bullet.shapes.link_solids import link_solid
from pybullet_hydro.bullet.shapes.mesh_files import MeshFile
from pybullet_hydro.bullet.shapes.probing import Prober
from pybullet_hydro.bullet.shapes.read import read_shapes
from pybullet_hydro.core.errors import HydroWarning, MeshError
from pybullet_hydro.geometry.transform import Transform

DATA = Path(pybullet_data.getDataPath())
RAYS = 96
AGREEING_RAYS = 0.9  # Rays that graze an edge may hit one shape and miss the other.
MARGIN, SHARE = (
    0.002,
    0.01,
)  # A ray agrees within PyBullet's collision margin [m] plus this share of the link.
AGREEING_LINKS = 0.99
AGREES = ("rays", "file")
STEPS = 60


def load(name):
    path = str(DATA / name)
    return {".urdf": lambda path: [p.loadURDF(path)], ".sdf": p.loadSDF, ".xml": p.loadMJCF}[
        Path(name).suffix
    ](path)


def links_of(body):
    return range(-1, p.getNumJoints(body))


def first_hits(triangles, starts, ends):
    """Return the fraction of each ray at which it first meets a triangle; 1 for a miss."""
    a, u, v = triangles[:, 0], triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
    normals, fractions = np.cross(u, v), []
    for start, end in zip(starts, ends, strict=True):
        turn = np.cross(start - a, end - start)
        with np.errstate(all="ignore"):
            scale = -1.0 / (normals @ (end - start))
            s, t = scale * (v * turn).sum(axis=1), -scale * (u * turn).sum(axis=1)
            along = scale * (normals * (start - a)).sum(axis=1)
            fractions.append(along[(s >= 0) & (t >= 0) & (s + t <= 1) & (along >= 0)].min(initial=1.0))
    return np.array(fractions)


def own_files(collider):
    """Return the triangles of the link's collision files; MJCF names them only among its visuals."""
    files = [MeshFile.of(part) for part in collider.listed or () if part.names_file]
    to_com = collider_frame(collider).inverse()
    files = files or [MeshFile.of(part, to_com) for part in collider.visuals if part.names_file]
    try:
        return np.concatenate([np.empty((0, 3, 3)), *(file.triangles() for file in files)])
    except MeshError:
        return np.empty((0, 3, 3))


def are_near(points, triangles, tolerance):
    low, high = triangles.min(axis=1) - tolerance, triangles.max(axis=1) + tolerance
    near = []
    for point in points:
        around = triangles[((low <= point) & (point <= high)).all(axis=1)]
        nearest = closest_point(around, np.tile(point, (len(around), 1))) if len(around) else around[:, 0]
        near.append((np.linalg.norm(nearest - point, axis=1) <= tolerance).any())
    return np.array(near, bool)


def pybullet_hits(body, link, starts, ends):
    """Return the fraction of each ray at which PyBullet says that it meets the link; 1 for a miss."""
    p.setCollisionFilterGroupMask(body, link, 1, 1)
    hits = p.rayTestBatch(starts.tolist(), ends.tolist())
    p.setCollisionFilterGroupMask(body, link, 0, 0)
    return np.array([hit[2] for hit in hits])


def compare(body, link, collider):
    """Return "rays" or "file" for what the link's own solid agrees with, else "differs" or "missing".

    Where rays meet the link we must have surface, and where they meet our solid the link must.
    """
    solid = link_solid(collider, 2000).solid
    if solid is None:
        return "missing" if collider.part_count or collider.triangle_count else None
    pose = p.getLinkState(body, link, 0, 1)[:2] if link >= 0 else p.getBasePositionAndOrientation(body)
    world, chance = Transform.of(*pose), np.random.default_rng(0)
    ours, files = world.points(solid.triangles), world.points(own_files(collider))
    size = np.linalg.norm(np.ptp(solid.vertices, axis=0))
    tolerance = MARGIN + SHARE * size
    targets = np.vstack(
        [
            chance.uniform(*p.getAABB(body, link), (RAYS // 2, 3)),
            chance.choice(ours, (RAYS // 2, 2)).mean(axis=(1, 2)),
        ]
    )
    ways = chance.normal(size=(RAYS, 3))
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    starts, ends = targets - 2.0 * size * ways, targets + 2.0 * size * ways

    def points(fractions):
        return starts + fractions[:, None] * (ends - starts)

    theirs, mine = pybullet_hits(body, link, starts, ends), first_hits(ours, starts, ends)
    found = (theirs == 1.0) | are_near(points(theirs), ours, tolerance)
    confirmed = (mine == 1.0) | (theirs <= mine + tolerance / (4.0 * size))
    for way in np.vstack([np.eye(3), -np.eye(3)]):  # A grazing ray may pass just outside.
        confirmed |= (
            pybullet_hits(body, link, points(mine) - tolerance * way, points(mine) + tolerance * way) < 1.0
        )
    counted = (mine < 1.0) | (theirs < 1.0)
    if (found & confirmed)[counted].mean() >= AGREEING_RAYS:
        return "rays"
    if not len(files):
        return "differs"
    filed = first_hits(files, starts, ends)
    found = (filed == 1.0) | are_near(points(filed), ours, tolerance)
    confirmed = (
        (mine == 1.0)
        | are_near(points(mine), files, tolerance)
        | (np.abs(theirs - mine) * 4.0 * size <= tolerance)
    )
    return "file" if (found & confirmed)[(mine < 1.0) | (filed < 1.0)].mean() >= AGREEING_RAYS else "differs"


def check_shapes(name, bodies, heard):
    # Rays meet an MJCF capsule under 4 cm in radius centimetres too early, unless loaded with this flag.
    twins = p.loadMJCF(str(DATA / name), p.URDF_USE_IMPLICIT_CYLINDER) if name.endswith(".xml") else bodies
    for body in {*bodies, *twins}:
        for link in links_of(body):
            p.setCollisionFilterGroupMask(body, link, 0, 0)
    verdicts, seconds = [], 0.0
    for body, twin in zip(bodies, twins, strict=True):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", HydroWarning)
            start = time.process_time()
            read_shapes(0, body)
            seconds += time.process_time() - start
        said = "".join(str(warning.message) for warning in caught)
        heard.append(said)
        visuals = read_visuals(0, body)
        with Prober(0, body, read_joints(0, body)) as prober:
            for link in links_of(body):
                collider = Collider(prober, link, visuals.get(link, ()))
                if not collider.is_unbounded and (verdict := compare(twin, link, collider)):
                    files = [part.file.decode() for part in collider.listed or () if part.names_file]
                    named = f"link {link} (" in said or any(file in text for file in files for text in heard)
                    verdicts.append([body, link, "warned" if named and verdict not in AGREES else verdict])
    return {"links": verdicts, "seconds": seconds}


def floats_finitely(bodies):
    p.setGravity(0, 0, -9.81)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", HydroWarning)
        with pybullet_hydro.attach():
            for _ in range(STEPS):
                p.stepSimulation()
    return all(np.isfinite(np.hstack(p.getBasePositionAndOrientation(body))).all() for body in bodies)


def work(folder):
    """Check the models that the parent lists. Each line of the log replaces the one before for its model."""
    p.connect(p.DIRECT)
    p.setAdditionalSearchPath(str(DATA))
    heard = []  # A file is warned of only once in a process.
    with (folder / "log").open("w", buffering=1) as log:
        for name in json.loads((folder / "names").read_text()):
            print(json.dumps({"name": name, "status": "does not load"}), file=log)
            try:
                p.resetSimulation()
                bodies = load(name)
            except p.error:
                continue
            print(json.dumps({"name": name, "status": "CRASHED"}), file=log)
            try:
                result = {"status": "read", **check_shapes(name, bodies, heard)}
                if hasattr(pybullet_hydro, "attach"):
                    p.resetSimulation()
                    result["status"] = "ran" if floats_finitely(load(name)) else "NOT FINITE"
            except Exception as error:
                result = {"status": "RAISED", "error": repr(error)}
            print(json.dumps({"name": name, **result}), file=log)


def survey(names, batch=100):
    results = {}
    with tempfile.TemporaryDirectory() as temporary, tqdm(total=len(names), disable=None) as progress:
        folder = Path(temporary)
        while left := [name for name in names if name not in results]:
            (folder / "names").write_text(json.dumps(left[:batch]))
            (folder / "log").write_text("")
            child = subprocess.run([sys.executable, __file__, "--work", temporary], capture_output=True)
            found = {
                entry["name"]: entry for entry in map(json.loads, (folder / "log").read_text().splitlines())
            }
            if not found:
                sys.exit(child.stderr.decode())
            results |= found
            progress.update(len(found))
    return results


def summarise(results):
    links = Counter(verdict for entry in results.values() for *_, verdict in entry.get("links", ()))
    models = Counter(entry["status"] for entry in results.values())
    agreeing = (links["rays"] + links["file"]) / max(1, links.total())
    notes = [
        f"{name}: {entry['status']} {entry.get('error', '')}".strip()
        for name, entry in results.items()
        if entry["status"] not in ("read", "ran")
    ]
    for name, entry in results.items():
        notes += [
            f"{name}: body {body}, link {link}: {verdict}"
            for body, link, verdict in entry.get("links", ())
            if verdict not in AGREES
        ]
    slowest = sorted(
        ((round(entry.get("seconds", 0.0), 2), name) for name, entry in results.items()), reverse=True
    )
    failed = any(status.isupper() for status in models) or links["differs"] or links["missing"]
    passed = not failed and agreeing >= AGREEING_LINKS
    return {
        "models": models,
        "links": links,
        "agreeing": agreeing,
        "slowest": slowest[:5],
        "notes": notes,
        "passed": passed,
    }


def stock_models(sample):
    names = sorted(
        path.relative_to(DATA).as_posix()
        for path in DATA.rglob("*")
        if path.suffix in (".urdf", ".sdf", ".xml")
    )
    similar = [name for name in names if name.startswith("random_urdfs/")]
    dropped = (
        set()
        if sample is None
        else set(similar) - set(random.Random(0).sample(similar, min(sample, len(similar))))
    )
    return [name for name in names if name not in dropped]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", help="models, relative to pybullet_data (default: all)")
    parser.add_argument("--sample", type=int, help="how many of random_urdfs to try")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--work", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.work:
        return work(options.work)
    summary = summarise(survey(options.names or stock_models(options.sample)))
    if options.json:
        print(json.dumps(summary))
    else:
        print(*summary["notes"], sep="\n")
        for label in ("models", "links"):
            print(f"{label}: " + ", ".join(f"{count} {what}" for what, count in summary[label].most_common()))
        print("slowest to read: " + ", ".join(f"{name} {seconds} s" for seconds, name in summary["slowest"]))
        print(f"{summary['agreeing']:.2%} of links agree: {'passed' if summary['passed'] else 'FAILED'}")
    return 0 if summary["passed"] else 1


if __name__ == "__main__":
    sys.exit(main())
