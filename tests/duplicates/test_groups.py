import os
import shutil
import sqlite3
from contextlib import closing

import cv2
import numpy as np
import pytest
from PIL import Image

from siamese_surf import Index, SiameseSurfError
from siamese_surf.duplicates import clusters, comparisons, election
from tests.collection import QUICK_MODEL, drawing
from tests.duplicates.mixtures import COPIES, EDITS, indexed, names, picture, scaled, statement, write


@pytest.fixture
def photos(tmp_path):
    return tmp_path / "photos"


def drawn(seed):
    return Image.fromarray(drawing(seed))


@pytest.mark.parametrize("seed", range(3))
def test_no_picture_is_lost_and_the_order_of_indexing_does_not_matter(tmp_path, photos, seed):
    rng, pictures = np.random.default_rng(seed), {}
    for original in (picture(["china", "coffee", "astronaut"][seed]), statement()):
        edits = [EDITS[kind](original, rng) for kind in rng.choice(list(EDITS), 2, replace=False)]
        for version in (original, *edits):
            kinds = rng.choice(list(COPIES), rng.integers(3), replace=False)
            files = {f"{rng.integers(10**9)}.png": version}
            files |= {
                f"{rng.integers(10**9)} {kind}.{rng.choice(['jpg', 'webp'])}": COPIES[kind](version) for kind in kinds
            }
            write(photos, files, quality=int(rng.integers(70, 96)))
            pictures[next(iter(files))] = set(files)
    groups = indexed(tmp_path).duplicates()
    found = {group.kept.path.name: {path.name for path in group.paths} for group in groups}
    assert found == {name: files for name, files in pictures.items() if len(files) > 1}

    other = Index(tmp_path / "other", QUICK_MODEL)
    for some in np.array_split(rng.permutation(sorted(photos.iterdir())), 3):
        other.add(some)
        again = other.duplicates()
    assert [group.paths for group in again] == [group.paths for group in groups]


def test_each_member_says_how_it_was_made_and_why_it_lost(tmp_path, photos):
    write(photos, {"original.png": picture("china")})
    os.utime(photos / "original.png", (10**9, 10**9))
    write(photos, {f"{kind}.jpg": alter(picture("china")) for kind, alter in COPIES.items()})
    write(photos, {"same.bmp": picture("china")})
    shutil.copy(photos / "original.png", photos / "same.png")
    [group] = indexed(tmp_path).duplicates()
    assert group.kept.path.name == "original.png" and group.kept.modified.timestamp() == 10**9
    assert (group.kept.folder, group.kept.file_size) == (photos, (photos / "original.png").stat().st_size)
    members = {member.path.name: member for member in group.redundant}
    assert {name: member.relations for name, member in members.items()} == {
        "same.png": ("identical bytes",),
        "same.bmp": ("identical pixels",),
        "saved again.jpg": (),
        "half.jpg": ("smaller",),
        "enlarged.jpg": ("larger",),
        "turned.jpg": ("turned",),
        "askew.jpg": ("turned",),
        "mirrored.jpg": ("mirrored",),
        "cropped.jpg": ("cropped",),
    }
    assert [members[f"{kind}.jpg"].reason for kind in ("half", "enlarged", "cropped")] == [
        "has more detail",
        "is the source of an enlargement",
        "shows more of the picture",
    ]
    assert members["cropped.jpg"].match.transform.apply(np.array([[35, 30]])) == pytest.approx(0, abs=0.01)


def test_the_cameras_file_beats_its_export_and_another_moment_is_no_copy(tmp_path, photos):
    for name, second in (("camera.jpg", 0), ("next.jpg", 1)):
        exif = Image.Exif()
        exif.get_ifd(0x8769)[0x9003] = f"2020:05:01 12:00:0{second}"
        write(photos, {name: picture("china")}, exif=exif, quality=85 - second)
    write(photos, {"export.jpg": Image.open(photos / "camera.jpg")}, quality=98)
    [group] = indexed(tmp_path).duplicates()
    assert names([group]) == [["camera.jpg", "export.jpg"]] and group.reasons == ["has the camera's metadata"]


def test_a_collage_and_overlapping_views_are_only_variants(tmp_path, photos):
    first, second = (picture(name).resize((400, 300)) for name in ("china", "coffee"))
    write(photos, {"a.png": first, "b.png": second, "collage.png": Image.fromarray(np.hstack([first, second]))})
    write(photos, {f"view{left}.png": picture("astronaut").crop((left, 0, left + 300, 400)) for left in (0, 40)})
    index = indexed(tmp_path)
    assert index.duplicates() == []
    lines = [[*group.paths, *(one.path for one in group.variants)] for group in index.duplicates(variants=True)]
    assert sorted(sorted(path.stem for path in line) for line in lines) == [["a", "b", "collage"], ["view0", "view40"]]


def test_a_changed_digit_is_outlined_in_the_variants_own_pixels(tmp_path, photos):
    write(photos, {"a.png": statement(), "b.png": statement("1284.50").rotate(90, expand=True)})
    index = indexed(tmp_path)
    for lead, digit in (("a.png", (668, 229)), ("b.png", (270, 668))):
        index.keep(photos / lead)
        [group] = index.duplicates(variants=True)
        [(left, top, right, bottom)] = group.variants[0].changes
        assert group.paths == [photos / lead] and left < digit[0] < right < left + 70 and top < digit[1] < bottom
        index.keep(photos / lead, undo=True)


@pytest.mark.parametrize("rivals", [2, election.MAX_RIVALS])
def test_blanks_links_and_crowds_of_copies(tmp_path, photos, monkeypatch, rivals):
    monkeypatch.setattr(election, "MAX_RIVALS", rivals)
    blanks = {f"grey{level}.png": Image.new("RGB", (64, 48), (level,) * 3) for level in range(200, 218, 3)}
    write(photos, blanks | {"grey209.bmp": blanks["grey209.png"], "linked.png": drawn(1)})
    os.link(photos / "linked.png", photos / "second name.png")
    write(photos, {"whole0.png": drawn(0), "crop0.png": drawn(0).crop((40, 30, 220, 160))})
    for number in range(1, 12):
        for stem in ("whole", "crop"):
            shutil.copy(photos / f"{stem}0.png", photos / f"{stem}{number}.png")
    crowd, blank = indexed(tmp_path).duplicates()
    assert (len(crowd.members), crowd.kept.path.name) == (24, "whole0.png")
    assert names([blank]) == [["grey209.png", "grey209.bmp"]] and blank.redundant[0].relations == ("identical pixels",)


@pytest.mark.parametrize(("first", "second"), [(75, 95), (85, 92), (70, 85), (95, 88)])
def test_a_jpeg_is_kept_for_a_later_saving_of_any_size(tmp_path, photos, first, second):
    write(photos, {"original.jpg": picture("coffee")}, quality=first)
    os.utime(photos / "original.jpg", (10**9, 10**9))
    write(photos, {"again.jpg": Image.open(photos / "original.jpg").convert("RGB")}, quality=second)
    [group] = indexed(tmp_path).duplicates()
    assert (names([group]), group.reasons) == ([["original.jpg", "again.jpg"]], ["is the source of a later saving"])


@pytest.mark.parametrize("suffix", ["jpg", "avif"])
def test_a_motion_photo_is_kept_for_its_still(tmp_path, photos, suffix):
    write(photos, {f"still.{suffix}": drawn(0)})
    video = cv2.VideoWriter(str(tmp_path / "clip.mp4"), cv2.VideoWriter_fourcc(*"mp4v"), 10, drawn(0).size)
    for seed in range(3):
        video.write(drawing(seed))
    video.release()
    clip = (tmp_path / "clip.mp4").read_bytes()
    box = b"" if suffix == "jpg" else (8 + len(clip)).to_bytes(4) + b"mpvd"
    (photos / f"motion.{suffix}").write_bytes((photos / f"still.{suffix}").read_bytes() + box + clip)
    assert names(indexed(tmp_path).duplicates()) == [[f"motion.{suffix}", f"still.{suffix}"]]


def test_a_file_of_several_frames_is_redundant_only_if_all_of_it_is(tmp_path, photos):
    pages = [drawn(0), drawn(1), statement()]
    write(photos, {"first page.png": pages[0]})
    for name, some in {
        "a": pages,
        "copy": pages,
        "other": [*pages[:2], statement("1284.50")],
        "few": pages[:2],
    }.items():
        compression = "tiff_lzw" if name == "a" else "raw"
        first, *others = (page.copy() for page in some)
        first.save(photos / f"{name}.tif", save_all=True, append_images=others, compression=compression)
    for name, last, duration in (("b.gif", 4, 100), ("b2.gif", 4, 100), ("end.gif", 5, 100), ("slow.gif", 4, 900)):
        frames = [drawn(2), drawn(3), drawn(last)]
        frames[0].save(photos / name, save_all=True, append_images=frames[1:], duration=duration, comment=name)
    assert names(indexed(tmp_path).duplicates()) == [["a.tif", "copy.tif"], ["b.gif", "b2.gif"]]


def test_what_8_bit_pixels_do_not_show_is_never_given_up(tmp_path, photos):
    deep = np.array(drawn(0).convert("L"), np.uint16) * 257
    write(photos, {"deep.png": Image.fromarray(deep), "deep2.png": Image.fromarray(deep ^ 1)})
    write(photos, {"deep.tif": Image.fromarray(deep)}, quality=None)
    write(photos, {"a.pdf": drawn(1)})
    write(photos, {"b.pdf": drawn(1)}, title="The same pixels")
    write(photos, {"c.dng": drawn(2), "d.dng": drawn(2)}, format="PNG")
    assert names(indexed(tmp_path).duplicates()) == [["deep.png", "deep.tif"]]


def test_only_files_outside_the_reference_are_listed(tmp_path, photos):
    inside = {"library/a.png": drawn(0), "library/a2.png": drawn(0), "library/b.jpg": scaled(drawn(1), 0.5)}
    outside = {"new/a3.jpg": drawn(0), "new/b2.png": drawn(1), "new/c.png": drawn(2), "new/c2.png": drawn(2)}
    write(photos, inside | outside)
    index = indexed(tmp_path)
    (tmp_path / "link").symlink_to(photos / "library")
    assert names(index.duplicates(reference=tmp_path / "link")) == [["a.png", "a3.jpg"]]
    with pytest.raises(SiameseSurfError, match="has no image in the folder"):
        index.duplicates(reference=index.folder)


def test_decisions_change_the_groups(tmp_path, photos):
    write(photos, {"a.png": drawn(0), "b.jpg": drawn(0), "c.jpg": scaled(drawn(0), 0.5)})
    index = indexed(tmp_path)
    index.keep(photos / "b.jpg")
    [group] = index.duplicates()
    assert (names([group]), group.reasons) == ([["b.jpg", "a.png", "c.jpg"]], ["was chosen to be kept"])
    index.keep(photos / "b.jpg", undo=True)
    index.keep(photos / "c.jpg")
    assert names(index.duplicates()) == [["a.png", "b.jpg"]]
    index.keep(photos / "c.jpg", undo=True)
    index.not_copies([photos / "a.png", photos / "c.jpg"])
    [group] = index.duplicates(variants=True)
    assert names([group]) == [["a.png", "b.jpg"]] and group.variants == []


def test_no_claim_is_made_about_a_file_that_is_gone_changed_or_damaged(tmp_path, photos, capsys):
    write(photos, {f"{name}.jpg": drawn(0) for name in ("c", "d")} | {"a.png": drawn(0), "b.bmp": drawn(0)})
    write(photos, {"e.png": drawn(1), "f.jpg": drawn(1)})
    index = indexed(tmp_path)
    with closing(sqlite3.connect(index.folder / "index.sqlite")) as database, database:
        database.execute("UPDATE descriptions SET thumbnail = x'00' WHERE id = ?", [max(index.store.paths())])
    assert names(index.duplicates()) == [["a.png", "b.bmp", "c.jpg", "d.jpg"]]
    (photos / "a.png").unlink()
    write(photos, {"b.bmp": drawn(2)})
    (photos / "c.jpg").chmod(0o444)
    assert names(index.duplicates()) == [["c.jpg", "d.jpg"]]
    warnings = capsys.readouterr().err
    assert all(str(photos / name) in warnings for name in ("a.png", "b.bmp", "f.jpg"))


def test_the_work_of_a_later_run_follows_what_was_added(tmp_path, photos, monkeypatch):
    write(photos, {f"{seed}.{suffix}": drawn(seed) for seed in range(3) for suffix in ("png", "jpg")})
    index = indexed(tmp_path)
    first = [group.as_dict() for group in index.duplicates(variants=True)]
    calls = []
    for module, name in ((clusters, "propose_pairs"), (comparisons, "compare_files")):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given, real=real: calls.append(given[1]) or real(*given))
    assert [group.as_dict() for group in Index(index.folder).duplicates(variants=True)] == first and not any(calls)
    write(photos, {"new.jpg": scaled(drawn(0), 0.7)})
    index.add(photos)
    assert ["0.png", "0.jpg", "new.jpg"] in names(index.duplicates())
    voters, compared = filter(None, calls)
    assert (voters, compared.path.name) == ([max(index.store.paths())], "new.jpg")


def test_images_of_any_shape_are_compared(tmp_path, photos):
    sizes = [(1, 1), (40_000, 2), (3, 3000), (24, 24)]
    for number, size in enumerate(sizes):
        pixels = np.array(drawn(number).resize(size))
        write(photos, {f"{number}a.png": Image.fromarray(pixels)})
        pixels[0, 0, 2] ^= 1
        write(photos, {f"{number}b.png": Image.fromarray(pixels)})
    assert [sorted(group) for group in names(indexed(tmp_path).duplicates())] == [
        [f"{number}a.png", f"{number}b.png"] for number in range(len(sizes))
    ]
