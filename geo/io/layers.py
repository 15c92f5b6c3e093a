"""Reads a user's map layer, in any format and CRS, into WGS 84."""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyogrio
import shapely
from geopandas import GeoDataFrame
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS
from pyproj.exceptions import CRSError, ProjError

from ...errors import InputError
from ..frame import WGS84
from .archives import choose_layer, gdal_path, unpacked
from .filters import rows_where
from .positions import read_positions
from .tables import TABLE_SUFFIXES, File, size_of

MAX_FEATURES = 5_000_000

_BYTES_A_FEATURE = 20
_OTHER_FORMATS = {
    ".xls": "save it from Excel as .xlsx",
    ".parquet": "open it in QGIS, or download it as GeoJSON",
    ".graphml": "save the graph as a GeoPackage",
}
_OSM_OPTIONS = {"USE_CUSTOM_INDEXING": "NO"}
"""GDAL's own index needs rising node ids, which files from JOSM and Overpass do not have."""

logger = logging.getLogger(__name__)


def read_layer(
    path: Path | str,
    layer: str | None = None,
    *,
    crs: str | None = None,
    where: str | None = None,
    allow_empty: bool = False,
    usual: Sequence[str] = (),
) -> GeoDataFrame:
    """Valid, flat geometries in WGS 84.

    `crs` is what to assume when the file names none, and `where` an SQL condition on its fields.
    Of several layers, one with a `usual` name is read unless `layer` names another.
    """
    path = Path(path)
    if not path.exists():
        raise InputError(f"There is no file {path}; check the path.")
    assumed = parse_crs(crs) if crs else None
    with unpacked(path, layer, usual) as (file, inner_layer):
        if file.suffix.lower() in TABLE_SUFFIXES:
            features = read_positions(file, assumed)
        else:
            features = _read_features(file, inner_layer, usual)
    if where and len(features):
        rows, features = len(features), rows_where(features, where)
        if features.empty and not allow_empty:
            raise InputError(f'No row of {path.name} passes the filter "{where}"; check it.')
        logger.info("The filter keeps %d of the %d rows of %s.", len(features), rows, path.name)
    if assumed and not _has_crs(features):
        features = features.set_crs(assumed, allow_override=True)
    return tidy_layer(features, layer or path.name, allow_empty=allow_empty)


def parse_crs(text: str) -> CRS:
    try:
        return CRS.from_user_input(text)
    except CRSError as error:
        raise InputError(
            f"'{text}' is not a coordinate system; give a code such as EPSG:2926."
        ) from error


def tidy_layer(features: GeoDataFrame, name: str, *, allow_empty: bool = False) -> GeoDataFrame:
    """Check and reproject a layer, counting in a warning what is repaired or left out."""
    shapes = shapely.force_2d(features.geometry.to_numpy())
    invalid = ~shapely.is_valid(shapes) & ~shapely.is_missing(shapes)
    finite = np.isfinite(shapely.bounds(shapes)).all(axis=1)
    shapes[invalid & finite] = shapely.make_valid(
        shapes[invalid & finite], method="structure", keep_collapsed=False
    )
    usable = finite & ~shapely.is_empty(shapes)
    if not usable.any():
        if allow_empty:
            return GeoDataFrame(pd.DataFrame(features).iloc[:0], geometry=[], crs=WGS84)
        what = "only features without a geometry" if len(features) else "no features"
        raise InputError(f"The layer {name} is empty: it has {what}; choose another layer.")
    if not _has_crs(features):
        raise InputError(
            f"The layer {name} has no coordinate system (CRS); assign the right one, "
            "for instance with 'Assign projection' in QGIS, and save the layer."
        )
    if repaired := int((invalid & usable).sum()):
        logger.warning("Repaired %d invalid geometries in %s.", repaired, name)
    if left_out := int((~usable).sum()):
        logger.warning("Left out %d features of %s that have no usable geometry.", left_out, name)
    fields = pd.DataFrame(features).drop(columns=features.geometry.name)[usable]
    tidy = _in_wgs84(GeoDataFrame(fields, geometry=shapes[usable], crs=features.crs), name)
    return tidy.reset_index(drop=True)


def _has_crs(features: GeoDataFrame) -> bool:
    """A GeoPackage saved without a CRS holds a placeholder named 'Undefined ...'."""
    crs = features.crs
    return crs is not None and not crs.is_engineering and not crs.name.startswith("Undefined")


def _in_wgs84(features: GeoDataFrame, name: str) -> GeoDataFrame:
    misfit = InputError(
        f"The coordinates of {name} do not fit its coordinate system ({features.crs.name}); "
        "assign the right one and save the layer."
    )
    try:
        features = features.to_crs(WGS84)
    except ProjError as error:
        raise misfit from error
    if not (np.abs(features.total_bounds) <= [360, 90, 360, 90]).all():
        raise misfit
    return features


def _read_features(file: File, layer: str | None, usual: Sequence[str]) -> GeoDataFrame:
    source, name = gdal_path(file), file.name
    # pyogrio makes room for as many features as it is allowed, which a small file cannot hold.
    is_small = file.is_file() and size_of(file) < _BYTES_A_FEATURE * MAX_FEATURES
    too_many = InputError(f"{name} has over {MAX_FEATURES:,} features; clip it to your area.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # GDAL's remarks on geometry are counted later.
            layers = [str(each) for each, geometry in pyogrio.list_layers(source) if geometry]
            layer = choose_layer(layers, name, layer, usual)
            if not is_small and pyogrio.read_info(source, layer)["features"] > MAX_FEATURES:
                raise too_many
            features = pyogrio.read_dataframe(
                source,
                layer=layer,
                max_features=None if is_small else MAX_FEATURES + 1,
                on_invalid="fix",
                **(_OSM_OPTIONS if is_osm(name) else {}),
            )
    except (DataSourceError, DataLayerError, UnicodeDecodeError) as error:
        if remedy := _OTHER_FORMATS.get(file.suffix.lower()):
            raise InputError(f"{name} is in a format that is not read; {remedy}.") from error
        raise InputError(
            f"{name} cannot be read as a map layer ({str(error).split(';')[0]}); "
            "save it again as a GeoPackage, Shapefile or GeoJSON."
        ) from error
    if len(features) > MAX_FEATURES:  # Some formats cannot tell before they are read.
        raise too_many
    return features


def is_osm(path: Path | str) -> bool:
    """Whether it is one of OpenStreetMap's own files, with the layers `points` and `lines`."""
    return Path(path).suffix.lower() in (".osm", ".pbf")
