"""Drawings as CAD programs and Google Earth save them. Each must read as the plain one does."""

import zipfile

import ezdxf
import numpy as np
import pytest
import shapely
from made_up import notes_of, placed
from made_up_plans import GRID, HERE, SITE, fitted, row_of

import streetdiff as sd
from streetdiff.settings import Reading
from streetdiff.studies.fit.drawing_layers import street_layers
from streetdiff.studies.fit.drawings import read_plans
from streetdiff.studies.fit.site import site_of

CORNERS = SITE.exterior.coords[:4]


def add(space, lines, layer="ROADS", scale=1, **options):
    for line in lines:
        space.add_lwpolyline(np.multiply(line, scale), dxfattribs={"layer": layer}, **options)


def plain(cad):
    add(cad.modelspace(), GRID)


def numbered_layers(cad):
    add(cad.modelspace(), GRID[:7], "0")
    add(cad.modelspace(), GRID[7:], "1")


def block(cad):
    """Drawn at half the size and turned, inside another block."""
    add(cad.blocks.new("INNER"), GRID, scale=0.5)
    cad.blocks.new("OUTER").add_blockref("INNER", (0, 0), {"xscale": 2, "yscale": 2})
    cad.modelspace().add_blockref("OUTER", (0, 0), {"rotation": 90})


def block_with_hatch(cad):
    add(cad.modelspace(), GRID[:11])
    add(part := cad.blocks.new("PART"), GRID[11:], "0")
    part.add_hatch().paths.add_polyline_path([(110, 110), (190, 110), (190, 190)])
    cad.modelspace().add_blockref("PART", (0, 0), {"layer": "ROADS"})


def frozen(cad):
    plain(cad)
    cad.layers.add("ROADS_B").freeze()
    cad.layers.add("roads_c").off()
    add(cad.modelspace(), [[(-300, 50), (300, 50)]], "ROADS_B")
    add(cad.modelspace(), [[(-300, 150), (300, 150)]], "ROADS_C")
    add(cad.blocks.new("OLD"), [[(-300, 250), (300, 250)]])
    cad.modelspace().add_blockref("OLD", (0, 0), {"layer": "ROADS_B"})


def paper_space(cad):
    plain(cad)
    add(cad.paperspace(), [[(0, 0), (420, 0), (420, 297), (0, 297)]], close=True)


def dimension_and_text(cad):
    plain(cad)
    on_roads = {"dxfattribs": {"layer": "ROADS"}}
    cad.modelspace().add_linear_dim((0, 350), (-300, 300), (300, 300), **on_roads).render()
    cad.modelspace().add_text("High Street", **on_roads)


def buildings(cad):
    plain(cad)
    houses = [shapely.box(x, 20, x + 15, 35).exterior.coords for x in range(-280, 300, 50)]
    add(cad.modelspace(), houses, "BUILDINGS")


def title_block(cad):
    plain(cad)
    add(cad.modelspace(), [shapely.box(-900, -700, 900, 700).exterior.coords])
    add(cad.modelspace(), [shapely.box(-450, -400, 450, 400).exterior.coords], "TITLE_BLOCK")


def closed_rim(cad):
    add(cad.modelspace(), [*GRID[1:6], *GRID[8:13]])
    add(cad.modelspace(), [shapely.box(-300, -300, 300, 300).exterior.coords[:4]], close=True)


def in_unit(code, metres):
    def draw(cad):
        cad.units = code
        add(cad.modelspace(), GRID, scale=1 / metres)

    return draw


def site_as_line(cad, layer="SITE"):
    plain(cad)
    add(cad.modelspace(), [CORNERS], layer, close=True)


def site_in_pieces(cad):
    plain(cad)
    add(cad.modelspace(), zip(CORNERS, np.roll(CORNERS, 1, axis=0), strict=True), "Red line")


def site_as_hatch(cad):
    plain(cad)
    cad.modelspace().add_hatch(dxfattribs={"layer": "SITE"}).paths.add_polyline_path(CORNERS)


def saved(draw, path, **options):
    draw(cad := ezdxf.new(setup=True))
    cad.saveas(path, **options)
    return path


def read(path, **reading):
    """Its length in km, its area in ha, whether any of it is off the ground, and its notes."""
    (drawing,) = read_plans(path, Reading(**{"crs": HERE} | reading))
    site = site_of(drawing)
    figures = round(site.streets.length / 1000, 2), round(site.area_ha), drawing.levels.any()
    return figures, " ".join(drawing.notes)


@pytest.mark.parametrize(
    ("draw", "area_ha", "said"),
    [
        (plain, 36, "taken from the layer ROADS."),
        (numbered_layers, 36, "the layers 0, 1."),
        (block, 36, ""),
        (block_with_hatch, 36, "taken from the layer ROADS."),
        (frozen, 36, "Off or frozen: ROADS_B, ROADS_C."),
        (paper_space, 36, ""),
        (dimension_and_text, 36, ""),
        (buildings, 36, "Not taken as streets: BUILDINGS."),
        (title_block, 36, ""),
        (closed_rim, 36, ""),
        (in_unit(2, 0.3048), 36, "read in feet"),
        (in_unit(4, 0.001), 36, "read in millimeters"),
        (in_unit(1, 0.0254), 36, "read in inches"),
        (in_unit(1, 1), 36, ""),  # as GDAL writes metres
        (in_unit(4, 1), 36, ""),  # as a metric template does
        (site_as_line, 58, ""),
        (lambda cad: site_as_line(cad, "ROADS"), 58, ""),
        (lambda cad: site_as_line(cad, "Layer 7"), 58, ""),
        (site_in_pieces, 58, ""),
        (site_as_hatch, 58, ""),
    ],
)
def test_a_drawing_reads_as_cad_shows_it(tmp_path, draw, area_ha, said):
    figures, notes = read(saved(draw, tmp_path / "plan.dxf"))
    assert figures == (8.4, area_ha, False) and said in notes


def test_the_whole_study_of_a_drawing_is_that_of_its_lines(tmp_path):
    result = fitted(saved(frozen, tmp_path / "plan.dxf"), plan_crs=HERE)
    columns = ["area_ha", "street_km", "replaced_km", "joins", "detour"]
    expected = row_of(fitted(placed(GRID)))[columns].tolist()
    assert row_of(result)[columns].tolist() == pytest.approx(expected, rel=1e-4)
    assert notes_of(result)["layers_left_out"]["hidden"] == "ROADS_B, ROADS_C"


def test_a_binary_or_a_zipped_drawing_reads_alike(tmp_path):
    with zipfile.ZipFile(tmp_path / "plan.zip", "w") as archive:
        archive.write(saved(frozen, tmp_path / "plan.dxf", fmt="bin"), "plan.dxf")
    assert read(tmp_path / "plan.zip")[0] == read(tmp_path / "plan.dxf")[0] == (8.4, 36, False)


def test_a_layer_can_be_chosen_also_inside_a_block_or_frozen_and_the_site_is_still_found(tmp_path):
    assert read(saved(block, tmp_path / "a.dxf"), where="Layer='ROADS'")[0] == (8.4, 36, False)

    def draw(cad):
        site_as_line(cad)
        cad.layers.add("B").freeze()
        add(cad.modelspace(), GRID[:-1], "B")

    path = saved(draw, tmp_path / "b.dxf")
    assert read(f"{path}:B")[0] == (7.8, 58, False)
    assert read(path, where="Layer='ROADS'")[0] == (8.4, 58, False)


def test_arcs_are_followed_and_a_layer_of_bridges_is_off_the_ground(tmp_path):
    def draw(cad):
        plain(cad)
        cad.modelspace().add_arc((0, 0), 50, 0, 180, dxfattribs={"layer": "BRIDGE"})

    assert read(saved(draw, tmp_path / "plan.dxf"))[0] == (round(8.4 + 0.05 * np.pi, 2), 36, True)


@pytest.mark.parametrize(
    ("names", "taken"),
    [
        ("C-ROAD-CNTR C-ROAD-CURB C-ROAD C-PROP-LINE 0", "C-ROAD-CNTR"),
        ("ProposedRoads ExistingRoads Trees", "ProposedRoads"),
        ("Strassenachse Gebaeude Flurstuecke", "Strassenachse"),
        ("Main_Street Local_Streets Footpaths Road_Text", "Main_Street Local_Streets"),
        ("Sketch Buildings", "Sketch"),
        ("0 Layer1 Layer2", "0 Layer1 Layer2"),
        ("Roads_Phase1 Roads_Phase2 Railway", "Roads_Phase1 Roads_Phase2"),
        ("North South", None),
        ("Buildings", None),
        ("Roads_Option_A Roads_Option_B", None),
    ],
)
def test_layers_are_taken_only_where_their_names_make_it_plain(names, taken):
    if taken:
        assert street_layers(names.split(), "drive", "Layer") == taken.split()
    else:
        with pytest.raises(
            sd.InputError, match=f"are in {', '.join(names.split())}, and the names"
        ):
            street_layers(names.split(), "drive", "Layer")


def test_paths_are_streets_on_foot():
    assert street_layers(["Roads", "Footpaths"], "walk", "Layer") == ["Roads", "Footpaths"]


def kml(path, hidden=(), **folders):
    def placemark(shape, folder):
        points = " ".join(f"{x},{y}" for x, y in shapely.get_coordinates(shape))
        mark = f"<LineString><coordinates>{points}</coordinates></LineString>"
        if shape.area:
            ring = mark.replace("LineString", "LinearRing")
            mark = f"<Polygon><outerBoundaryIs>{ring}</outerBoundaryIs></Polygon>"
        return f"<Placemark><visibility>{int(folder not in hidden)}</visibility>{mark}</Placemark>"

    content = "".join(
        f"<Folder><name>{name}</name>"
        f"{''.join(placemark(shape, name) for shape in placed(shapes).geometry)}</Folder>"
        for name, shapes in folders.items()
    )
    path.write_text(
        f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{content}</Document></kml>'
    )
    return path


@pytest.mark.parametrize(
    "folders",
    [
        {"Sketch": [*GRID, SITE]},
        {"Streets": GRID, "Site": [SITE]},
        {"Streets": GRID, "Site": [SITE.exterior.coords], "Pipes": [[(0, 50), (300, 50)]]},
        {"Streets": GRID, "Site": [SITE], "Roads": [[(0, 50), (300, 50)]], "hidden": ["Roads"]},
    ],
)
def test_folders_work_as_layers_do(tmp_path, folders):
    path = kml(tmp_path / "sketch.kml", **folders)
    name = next(iter(folders))
    assert read(path, crs=None)[0] == read(f"{path}:{name}", crs=None)[0] == (8.4, 58, False)


def test_the_remedy_for_unclear_folders_works(tmp_path):
    path = kml(tmp_path / "sketch.kml", North=GRID[:7], South=GRID[7:])
    with pytest.raises(sd.InputError, match=r"North, South.*kml_folder IN \("):
        read(path, crs=None)
    assert read(path, crs=None, where="kml_folder IN ('North', 'South')")[0] == (8.4, 36, False)


def test_a_damaged_drawing_or_a_block_that_holds_itself_is_refused(tmp_path):
    whole = saved(plain, tmp_path / "plan.dxf").read_bytes()
    for content in (whole[: len(whole) // 2], b"Not a drawing"):
        (tmp_path / "cut.dxf").write_bytes(content)
        with pytest.raises(sd.InputError, match=r"Cannot read .*cut.dxf"):
            read(tmp_path / "cut.dxf")

    def draw(cad):
        cad.blocks.new("LOOP").add_blockref("LOOP", (0, 0))
        cad.modelspace().add_blockref("LOOP", (0, 0))

    with pytest.raises(sd.InputError, match="a block that holds itself"):
        read(saved(draw, tmp_path / "loop.dxf"))
