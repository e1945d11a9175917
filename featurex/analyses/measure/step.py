"""Measure every face of a study, for `featurex measure`."""

import numpy as np
import pandas as pd

from featurex.analyses import standardising
from featurex.analyses.analysis import Output
from featurex.analyses.anatomy import NO_SIZE, Anatomy
from featurex.analyses.context import Context
from featurex.analyses.measure.maps import map_files, maps_table, surface_maps
from featurex.analyses.measure.norms import reference_group, standing_tables, summary_table
from featurex.analyses.measure.section import measures_section
from featurex.analyses.measure.settings import MeasureSettings
from featurex.analyses.own_measures import OWN_MEASURES, Measurer
from featurex.colour.skin import COLOURS
from featurex.errors import counted, listing
from featurex.shape.measures import DISTANCES, MEASURES


def run(context: Context, settings: MeasureSettings) -> Output:
    sample = context.standardised(context.shapes_as_they_are().named)
    anatomy, groups = Anatomy(sample), context.groups(sample.subjects, settings.group)
    reference = reference_group(context, groups, settings.reference)
    maps = surface_maps(anatomy, settings)
    own_table = context.folder.state.own_measures.get(sample.kind)
    measures = anatomy.measures()
    context.note_columns([OWN_MEASURES], are_compared=False)
    if own_table:
        placed = standardising.for_analysis(context.sample(sample.kind), settings.as_photographed)
        measures |= Measurer(placed, own_table).all()
    if sample.kind == "scans":
        context.note_columns(DISTANCES)  # They change with the named points, though no fit does.
    if sample.kind == "photos":
        context.note_columns(COLOURS)
        entries = sample.entries
        colours = {name: np.array([entry.facts.get(name) for entry in entries], float) for name in COLOURS}
        measures |= {name: values for name, values in colours.items() if np.isfinite(values).any()}
    faces = pd.DataFrame({"id": sample.ids, "subject": sample.subjects, "group": "", **measures})
    for label, members in groups.items():
        rows, own = np.isin(sample.subjects, members), sample.of(members)
        faces.loc[rows, "group"] = label
        if settings.group:
            faces.loc[rows, "averageness_in_group"] = Anatomy(own).averageness()
    if settings.group:
        faces["averageness"] = faces.averageness_in_group
    subjects = faces.drop(columns="id").groupby(["subject", "group"], as_index=False).mean()
    grouped = subjects[subjects.group != ""]
    tables = {
        "measures": faces,
        "subjects": subjects,
        "summary": summary_table(grouped, list(measures)),
        **standing_tables(grouped, list(measures), reference),
    }
    definitions = own_table.definitions if own_table else []
    section = measures_section(tables, anatomy, definitions, reference, _notes(anatomy, faces))
    if maps:
        tables["maps"] = maps_table(maps)
        section.findings.append(
            f"The folder measure/maps holds {counted(len(maps), 'map')}. Maps show individuals, so the report "
            "leaves them out."
        )
    return Output(tables, section, streamed=map_files(maps, anatomy))


def _notes(anatomy: Anatomy, faces: pd.DataFrame) -> list[str]:
    notes = [] if anatomy.has_size else [NO_SIZE]
    if anatomy.sample.kind == "scans":
        notes += _lacking_on_scans(faces)
    elif unnamed := [
        name for name in MEASURES if name not in faces and not name.endswith(("asymmetry", "size"))
    ]:
        notes.append(
            f"These measures need points with anatomical names, which the shapes lack: {listing(unnamed)}."
        )
    if "asymmetry" not in faces:
        notes.append("There is no asymmetry, because the mean shape’s points do not come in mirror pairs.")
    elif anatomy.is_flat and anatomy.turns is None:
        notes.append(
            "If these points come from photos, their asymmetry includes any turn of the head. featurex can remove "
            "a turn only from the templates of 189, 68 and 478 points."
        )
    elif turned := int(faces.asymmetry.isna().sum()):
        notes.append(standardising.missing_note("asymmetry", turned, standardising.NOT_FRONTAL))
    if anatomy.sample.kind == "photos":
        ratios = "" if anatomy.sample.is_standardised else " Its ratios depend on the head’s pose."
        notes.append(
            f"A photo’s centroid size depends on the camera’s distance.{ratios} Its colours depend on the light "
            "and the camera."
        )
        if lacking := int(faces.reindex(columns=list(COLOURS)).isna().any(axis=1).sum()):
            notes.append(
                f"Some colour measures are missing for {counted(lacking, 'photo')}. This happens if a photo is "
                "grey, cuts off part of the face, or has been unavailable since an earlier version read it."
            )
    return notes


def _lacking_on_scans(faces: pd.DataFrame) -> list[str]:
    notes = []
    for names, part in (
        (["fwhr", "face_width"], "cheekbones"),
        (["cheekbone_prominence", "jaw_width"], "jaw or the cheekbones"),
    ):
        if lacking := int(faces.reindex(columns=names).isna().any(axis=1).sum()):
            notes.append(
                f"There is no {' or '.join(names)} for {counted(lacking, 'scan')}. This happens if a scan lacks "
                f"a side of the {part}, or has been unavailable since an earlier version read it."
            )
    if "face_height" not in faces:
        notes.append("There is no face_height or lower_face_ratio, because the scans end above the chin.")
    if lacking := int(faces.reindex(columns=["tragion_width"]).tragion_width.isna().sum()):
        notes.append(
            f"There is no tragion_width for {counted(lacking, 'scan')}, on which an ear was not found."
        )
    return notes
