from pathlib import Path

import numpy as np
import pytest
import shapely

import piles
import unclump
from projects import FIRST, SECOND, fixed, outcome, sized
from scenes import table
from truth import scene
from unclump.data.geometry import DIRECTIONS, Rect, points_of, values_at
from unclump.data.rings import to_points
from unclump.engines.contours.tracing import Scissors, outline_at
from unclump.engines.regions.stages import RegionStages
from unclump.errors import UnclumpError
from unclump.project import edits, exchange
from unclump.project.file import ProjectFile
from unclump.project.images import ImageCache
from unclump.project.results import RunState
from unclump.project.running import search_all
from unclump.project.training import camera_of
from unclump.project.values import SizeLine

BOX = Rect(20, 20, 200, 200)


def dotted(project, dots):
    project = edits.with_dots(edits.with_area(project, FIRST, BOX.ring), FIRST, dots, [0] * len(dots))
    return edits.with_areas_done(project, FIRST)


def test_only_what_lies_in_boxes_that_are_done_is_a_lesson(slides):
    project = dotted(sized("images"), slides["a"].dots[BOX.holds(slides["a"].dots)])
    outside, inside = (edits.with_dots(project, FIRST, np.array([[x, 100.0]]), [0]) for x in (300, 100))
    unfinished = edits.with_dots(edits.with_area(project, SECOND, BOX.ring), SECOND, np.array([[50.0, 50]]), [0])
    assert (
        outside.training_key
        == unfinished.training_key
        == edits.renamed(project, 0, "cell").training_key
        == project.training_key
    )
    assert inside.training_key != project.training_key and project.needs_training


def test_nothing_is_learned_where_nothing_counts(slides):
    project = dotted(sized("images"), slides["a"].dots)
    far, half = (edits.with_limits(project, None, exclude=(points_of(Rect(x, 0, 320, 256).ring),)) for x in (250, 110))
    assert far.training_key == project.training_key != half.training_key
    assert shapely.Polygon(half.done_areas(FIRST)[0]).area == pytest.approx(90 * 180)


def test_the_perspective_is_a_line_through_the_near_and_the_far_size(slides):
    project = sized("images").with_settings(fixed_camera=True, size=SizeLine((0, 200), (20, 200), 1))
    camera = camera_of(project.with_settings(far=SizeLine((0, 40), (10, 40), 1)))
    assert camera.sizes_at(np.array([[9, 200], [300, 120], [50, 40]])) == pytest.approx([1, 0.75, 0.5])
    with pytest.raises(UnclumpError, match="same row"):
        camera_of(project.with_settings(far=SizeLine((0, 198), (10, 198), 1)))


def test_templates_of_one_name_are_one_class_and_a_ring_inside_one_is_a_hole(slides):
    project = sized("images")
    for centre, radius in ((50, 20), (120, 20), (50, 8)):
        project = edits.with_outline(project, FIRST, centre + radius * DIRECTIONS)
    assert [(drawn.class_id, len(drawn.holes)) for drawn in project.settings.templates] == [(0, 1), (1, 0)]
    merged = edits.with_template_named(project, 1, " OBJECT ")
    assert merged.settings.classes == ("object",)
    assert edits.with_template_named(merged, 1, "nut").settings.classes == ("object", "nut")


def test_a_template_gives_whole_outlines_and_changes_no_count(slides):
    project = edits.with_outline(sized("images"), FIRST, slides["a"].dots[0] + 10 * DIRECTIONS)
    plain, whole = outcome(project).found, outcome(project.with_settings(complete=True)).found
    assert sorted(map(tuple, whole.centres)) == sorted(map(tuple, plain.centres))
    assert (
        whole.size_of == "whole" and np.isfinite(whole.placements.hidden).mean() > 0.8 and whole.placements.unseen.any()
    )
    assert shapely.contains_xy(whole.outlines.regions(), whole.centres).mean() > 0.95


def test_a_state_is_never_done_with_an_old_count(slides):
    Path("images/c.png").write_bytes(b"not an image")
    project, results = sized("images"), ProjectFile().results

    def states(project):
        statuses = results.statuses(project)
        assert all(
            bool(status.statistics) == (status.state in (RunState.DONE, RunState.CHECKED)) for status in statuses
        )
        return [status.state.value for status in statuses]

    assert states(project) == ["not run", "not run", "failed"]
    search_all(project, results)
    assert states(project.with_settings(min_size="15")) == ["done", "done", "failed"]
    project = project.with_annotations(FIRST, checked=outcome(project).frozen())
    assert states(project.with_settings(size=SizeLine((0, 0), (9, 0), 1))) == ["checked", "out of date", "failed"]


def test_the_command_line_runs_a_project_with_its_corrections_and_leaves_it_alone(slides, run):
    project, project_file = (
        fixed(sized("images"), FIRST, lambda own, corrections: own.removing(corrections, [0, 1])),
        ProjectFile(),
    )
    project_file.save_as(project, path := Path("p.unclump-project"))
    before = path.read_bytes()
    assert run(f"run {path} --export all -o out")[0] == 0 and path.read_bytes() == before
    counts = [len(unclump.count(f"images/{name}.png", diameter=20)) for name in "ab"]
    assert [(int(row["removed"]), int(row["count"])) for row in table("out/counts.csv")] == [
        (2, counts[0] - 2),
        (0, counts[1]),
    ]
    project_file.close(fixed(project, SECOND, lambda own, corrections: own.adding(corrections, (160.0, 3.0), 0)))
    assert [row.count for row in unclump.run_project(path, "out", exports="all")] == [counts[0] - 2, counts[1] + 1]


def test_dots_and_templates_go_out_and_come_back(slides):
    empty = sized("images")
    project = edits.with_dots(dotted(empty, slides["a"].dots.round(2)), FIRST, np.array([[30.0, 30]]), [1])
    project = edits.with_outline(project, FIRST, 50 + 10 * DIRECTIONS)
    exchange.write_marks(project, Path("out"))
    exchange.write_templates(project, ImageCache(), Path("shapes"))
    back = exchange.dots_from(empty, ImageCache(), Path("out"), lambda *_: None)(empty)
    assert back.annotations(FIRST).dots == project.annotations(FIRST).dots
    assert shapely.Polygon(back.done_areas(FIRST)[0]).equals(shapely.Polygon(BOX.ring))
    (drawn,) = exchange.templates_from([Path("shapes/object.json")], empty.default_reading)(empty).settings.templates
    assert drawn == project.settings.templates[0]


def test_the_stages_show_the_regions_that_were_counted(model):
    image = unclump.Image.from_array(scene(5).pixels)
    found, stages = unclump.count(image, model), RegionStages.of(image, model)
    sizes = [stages.sizes[stages.chosen == region][0] for region in np.unique(stages.chosen)[1:]]
    assert sum(sizes) == len(found) and stages.largest[stages.chosen > 0].all()
    assert np.median(values_at(stages.surface, (found.centres + 0.5) * stages.scale - 0.5)) > 0.6


@pytest.mark.parametrize("diameter", [30, 120])
def test_a_click_outlines_the_object_under_it(diameter):
    alone = piles.TOOLS.specimen(0, diameter)
    truth = shapely.Polygon(to_points(alone.objects[0][0]))
    inner = np.array(shapely.maximum_inscribed_circle(truth).coords[0])
    ring = shapely.Polygon(outline_at(unclump.Image.from_array(alone.pixels), inner)).buffer(0)
    assert (ring & truth).area / (ring | truth).area > 0.8


def test_a_click_on_nothing_says_so():
    with pytest.raises(UnclumpError, match="no closed outline"):
        outline_at(unclump.Image.from_array(np.full((90, 90), 7, np.uint8)), np.array([40.0, 40]))


def test_the_line_between_two_clicks_clings_to_the_edge():
    y, x = np.mgrid[:200, :200] - 100
    disc = np.where(np.hypot(x, y) < 50, 180, 60) + np.random.default_rng(0).normal(0, 8, x.shape)
    path = Scissors(unclump.Image.from_array(disc), np.array([50.0, 100]), 130).path_to(np.array([135.0, 65]))
    assert len(path) > 50 and np.abs(np.hypot(*(path - 100).T) - 50).max() < 2.5
