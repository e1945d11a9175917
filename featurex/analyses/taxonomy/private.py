"""The page of a taxonomy's pictures that show single people, and so stay in the study."""

from collections.abc import Iterator, Sequence

from featurex.analyses.taxonomy import sheets
from featurex.analyses.taxonomy.sheets import Pictures
from featurex.analyses.taxonomy.tables import ValidatedTaxonomy
from featurex.formats.files import safe_name
from featurex.report.pages import render

PAGE, _FOLDER = "private.html", "private"


def private_files(
    groups: Sequence[ValidatedTaxonomy], pictures: Sequence[Pictures], recipe: str
) -> dict[str, bytes | str]:
    files: dict[str, bytes | str] = {}
    captions = {}
    for validated, shown in zip(groups, pictures, strict=True):
        for name, caption, image in _sheets(validated, shown, recipe):
            file = f"{_FOLDER}/{safe_name(name)}.png"
            files[file], captions[file] = image, caption
    return files | {PAGE: render("private.html", captions=captions)}


def _sheets(
    validated: ValidatedTaxonomy, pictures: Pictures, recipe: str
) -> Iterator[tuple[str, str, bytes]]:
    taxonomy, prefix = validated.taxonomy, validated.taxonomy.prefix
    yield (
        f"representatives_{prefix}",
        "Each type’s representative, which is the member nearest its centre, with the type’s code, share and "
        "bootstrap Jaccard index J (bold if stable). Left parts are mirrored.",
        sheets.representatives(validated, pictures),
    )
    yield (
        f"composites_{prefix}",
        "The group’s average face with representatives of the commonest types blended in, then of the next "
        "commonest.",
        sheets.composites(taxonomy, pictures),
    )
    if recipe != "frontal":  # No picture can be rebuilt from its scores.
        yield (
            f"reconstructions_{prefix}",
            "Representatives, and what the clustering sees of them with more and more eigenfeatures.",
            sheets.reconstructions(taxonomy, pictures),
        )
    order = "nearest its centre first" + ", with those of turned faces last" * (recipe == "frontal")
    for part, types in taxonomy.parts.items():
        limit = f" (at most {sheets.MOST_MEMBERS} of each)" if types.sizes.max() > sheets.MOST_MEMBERS else ""
        yield (
            f"members_{prefix}_{part}",
            f"The members of every {part} type, {order}{limit}.",
            sheets.members(taxonomy, part, pictures.members[part]),
        )
