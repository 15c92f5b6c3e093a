"""A junction in Lyon and one in Strasbourg, from untouched Panoramax files."""

import os
from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDistanceArea,
    QgsFeature,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.utils import iface

from support.desktop import (
    FOLDER,
    choose,
    click,
    drawn,
    finish,
    install_and_open,
    play,
    say,
    screenshot,
)

JUNCTIONS = {"lyon": QgsPointXY(4.84368, 45.74823), "strasbourg": QgsPointXY(7.75320, 48.58177)}
project = QgsProject.instance()


def near(layer_name, junction):
    earth = QgsDistanceArea()
    earth.setEllipsoid("WGS84")
    (layer,) = project.mapLayersByName(layer_name)
    points = [feature.geometry().asPoint() for feature in layer.getFeatures()]
    return [point for point in points if earth.measureLine(point, junction) < 30]


def scan():
    iface.newProject()
    dock = install_and_open()
    layer = QgsVectorLayer("Point?crs=EPSG:4326", "Junctions", "memory")
    for point in JUNCTIONS.values():
        feature = QgsFeature()
        feature.setGeometry(QgsGeometry.fromPointXY(point))
        layer.dataProvider().addFeatures([feature])
    project.addMapLayer(layer)
    yield from drawn()
    project.setCrs(QgsCoordinateReferenceSystem("EPSG:2154"))
    choose(dock.where.layer, "Junctions")
    choose(dock.imagery.source, "My own photos")
    dock.imagery.images.setFilePath(str(Path(os.environ["RAMPGAP_DATA"], "panoramas", "geotagged")))
    dock.run.output.setFilePath(str(FOLDER / "france.gpkg"))
    yield from click(dock, "Find missing curb ramps")
    yield from finish(dock)

    canvas = iface.mapCanvas()
    for name, junction in JUNCTIONS.items():
        centre = canvas.mapSettings().layerToMapCoordinates(layer, junction)
        canvas.setExtent(QgsRectangle.fromCenterAndSize(centre, 70, 70))
        canvas.refresh()
        yield from drawn()
        screenshot(name)
        say(f"{name}: {len(near('Ramps', junction))} ramps")
        assert near("Pictures", junction)
    assert len(near("Ramps", JUNCTIONS["lyon"])) >= 2


play(scan())
