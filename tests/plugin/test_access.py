"""Ranking by access, its map and its routes, from the panel's parts."""

import pytest
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsPointXY,
    QgsRenderContext,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import Qt

from rampgap.plugin import scheme
from rampgap.plugin.dock.access import AccessSection
from rampgap.plugin.dock.plan.rules_dialog import RulesDialog
from rampgap.plugin.dock.runner import Runner
from rampgap.plugin.engine.replies import Totals
from rampgap.plugin.maps.layers import add_survey, role_of
from rampgap.plugin.maps.reader import reader_of
from rampgap.plugin.maps.source import WGS84
from rampgap.plugin.printing.council import add_layout
from support import lincoln
from support.sample_survey import select

OPENS = "SELECT opens FROM missing_ramps WHERE rank = 1"


@pytest.fixture
def files(tmp_path):
    return lincoln.write_town(tmp_path)


@pytest.fixture
def ranked(files, engine, tmp_path):
    """By the federal order."""
    engine.run(lincoln.arguments(files, tmp_path / "town.gpkg"))
    return tmp_path / "town.gpkg"


def legend_of(layer):
    """The people in each class of the legend."""
    renderer, context, counts = layer.renderer().clone(), QgsRenderContext(), {}
    names = {item.ruleKey(): item.label() for item in renderer.legendSymbolItems()}
    renderer.startRender(context, layer.fields())
    for feature in layer.getFeatures():
        context.expressionContext().setFeature(feature)
        [key] = renderer.legendKeysForFeature(feature, context) & names.keys()
        counts[names[key]] = counts.get(names[key], 0) + feature["people"]
    renderer.stopRender(context)
    return counts


def test_the_rules_window_ranks_by_access_and_the_map_shows_each_year(
    ranked, files, project, run_step, tmp_path
):
    homes = project.addMapLayer(QgsVectorLayer(files["homes"], "Homes"))
    rules = scheme.read(scheme.FEDERAL, None)
    rules["factors"][0]["layers"] = [{"path": files["school"]}]
    dialog = RulesDialog(
        {**rules, "programme": {"quota": 2, "first_year": 2031, "years": 2}}, project
    )
    dialog.method.setCurrentIndex(dialog.method.findData("access"))
    dialog.trips.people.layers.setItemCheckState(0, Qt.CheckState.Checked)
    dialog.trips.people.field.setCurrentText("pop")
    assert dialog.scheme()["access"]["people"] == [{"path": homes.id()}]
    scheme.write(dialog.scheme(), str(tmp_path / "rules.json"))

    results = run_step("prioritise", SURVEY=str(ranked), SCHEME=str(tmp_path / "rules.json"))
    assert "240 are cut off" in results["SUMMARY"]
    assert "Lincoln School to 240 residents" in select(ranked, OPENS)[0]["opens"]
    nodes = project.layerTreeRoot().findGroup("Who is cut off").findLayers()
    assert [(node.name(), node.isVisible()) for node in nodes] == [
        ("Today", True),
        ("After 2031", False),
        ("After 2032", False),
    ]
    assert legend_of(nodes[0].layer()) == {"Cut off from a destination": 240, "Served": 60}
    assert legend_of(nodes[1].layer()) == {"Served": 300}
    totals = Totals.of(reader_of(ranked).ask("summary"))
    printed = add_layout(ranked, totals, project).itemById("map").layers()
    assert [layer for layer in printed if role_of(layer) == "access"] == [nodes[0].layer()]

    chosen = {"GOVERNMENT": [files["school"]], "PEOPLE": homes.id(), "TRIP": "0.5 mi"}
    run_step("prioritise", SURVEY=str(ranked), ACCESS=True, QUOTA=12, FIRST_YEAR=2040, **chosen)
    assert "Lincoln School to 2 addresses" in select(ranked, OPENS)[0]["opens"]
    shown = [layer.name() for layer in project.mapLayers().values() if role_of(layer) == "access"]
    assert sorted(shown) == ["After 2040", "Today"]


def test_the_buttons_show_who_is_cut_off_and_the_routes(
    ranked, provider, project, canvas, wait_until
):
    add_survey(ranked, project)
    assert project.layerTreeRoot().findGroup("Who is cut off") is None
    runner = Runner(project)
    section = AccessSection(canvas, runner, lambda: str(ranked))
    section.cut_off.click()
    wait_until(lambda: not runner.running)
    assert project.layerTreeRoot().findGroup("Who is cut off").isVisible()

    canvas.setDestinationCrs(QgsCoordinateReferenceSystem("EPSG:32618"))
    to_map = QgsCoordinateTransform(WGS84, canvas.mapSettings().destinationCrs(), project)
    section.routes.click()
    assert canvas.mapTool() is section.tool
    for spot, modes in (lincoln.WEST_OF_MAIN, ["foot"]), (lincoln.EAST_OF_MAIN, ["foot", "wheels"]):
        clicked = to_map.transform(QgsPointXY(*lincoln.lonlat(*spot)))
        section.tool.canvasClicked.emit(clicked, Qt.MouseButton.LeftButton)
        wait_until(lambda: not runner.running)
        [routes] = project.mapLayersByName("Routes to Lincoln School")
        assert [route["mode"] for route in routes.getFeatures()] == modes
    assert runner.report.toPlainText().startswith("Served. To Lincoln School")
    section.routes.click()
    assert project.mapLayersByName("Routes to Lincoln School") == []

    section.show()
    section.routes.click()
    section.hide()
    assert (canvas.mapTool(), section.routes.isChecked()) == (None, False)
