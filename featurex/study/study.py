"""The `Study` class. Each method imports its code when it is called, so that imports and `--help` are quick."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from featurex.analyses.analysis import Analysis
from featurex.analyses.average import AVERAGE, AverageSettings
from featurex.analyses.correlate import CORRELATE
from featurex.analyses.correlate.settings import CorrelateSettings
from featurex.analyses.dimorphism import DIMORPHISM, DimorphismSettings
from featurex.analyses.measure import MEASURE, MeasureSettings
from featurex.analyses.morphospace import MORPHOSPACE, MorphospaceSettings
from featurex.analyses.settings import AnalysisSettings
from featurex.analyses.signature import SIGNATURE, SignatureSettings
from featurex.analyses.survey import SurveySettings
from featurex.analyses.taxonomy import TAXONOMY
from featurex.analyses.taxonomy.settings import AssignSettings, CompositeSettings, TaxonomySettings
from featurex.analyses.traits import TRAITS, TraitSettings
from featurex.commands.learn.settings import LearnSettings
from featurex.commands.settings import (
    AcceptSettings,
    ExcludeSettings,
    ExportSettings,
    ForgetSettings,
    LandmarkSettings,
    RunSettings,
)
from featurex.commands.stimuli.settings import MorphSettings, StimulusSettings
from featurex.commands.table.settings import TableSettings
from featurex.inputs.photos.settings import ExtractSettings
from featurex.inputs.prints.settings import FingerprintSettings
from featurex.inputs.questionnaires.settings import ScoreSettings
from featurex.inputs.ratings.settings import RatingsSettings
from featurex.inputs.scans.settings import RegisterSettings
from featurex.inputs.shapes.settings import ImportSettings
from featurex.inputs.subjects.settings import Linking
from featurex.review.settings import ReviewSettings
from featurex.settings import Settings
from featurex.study.declaring import Job, command, command_without_study
from featurex.study.settings import Computing

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from featurex.analyses.result import Result, Results
    from featurex.commands.learn.command import Learning
    from featurex.commands.ratings import Ratings
    from featurex.commands.score import Scores
    from featurex.commands.status import Status
    from featurex.formats.shapes import Shapes
    from featurex.workspace.opening import Workspace


class Study:
    """A study folder, which is created when the first inputs are added.

    Every method first takes in what has changed in the study's sources. Input that cannot be used raises
    `featurex.InputError`, and notices go to the ``featurex`` logger. The examples assume a folder ``photos``, a table
    ``subjects.csv``, and a study ``study`` made from them.

    Parameters
    ----------
    path : path
        The folder. For `assign`, it may be a ``taxonomy.npz``.
    jobs : int, optional
        The number of processes to use; all cores by default. Results do not depend on this number.
    progress : bool, optional
        Whether to show progress bars.
    scheduler : str, optional
        The address of a Dask cluster to run on.

    Examples
    --------
    >>> from featurex import Study
    >>> len(Study("study").landmarks().ids)
    12
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        jobs: int | None = None,
        progress: bool = True,
        scheduler: str | None = None,
    ) -> None:
        from featurex.parallel import Workers

        computing = Computing(jobs=jobs, scheduler=scheduler)
        self.path = Path(path).expanduser()
        self._workers = Workers(computing.jobs, progress, computing.scheduler)

    def __repr__(self) -> str:
        return f"Study({str(self.path)!r})"

    @property
    def _workspace(self) -> "Workspace":
        from featurex.workspace.opening import Workspace

        return Workspace(self.path, self._workers)

    def _analyse(self, analysis: Analysis, settings: AnalysisSettings) -> "Result":
        from featurex.analyses.runs import run_analysis

        with self._workspace.opened(settings) as snapshot:
            return run_analysis(snapshot, analysis, settings, self._workers)

    @command(RunSettings, Job.INPUTS, study="output")
    def run(self, settings: RunSettings) -> "Results":
        """Run the main job: extract, taxonomy, then any traits.

        Returns
        -------
        dict of str to Result
            The results of `extract`, `taxonomy` and `traits`, under these names.

        Examples
        --------
        >>> list(Study("study").run("photos", k=2, parts="nose"))
        ['extract', 'taxonomy']
        """
        from featurex.commands.run import run

        return run(self._workspace, settings)

    @command(ExtractSettings, Job.INPUTS, study="output")
    def extract(self, settings: ExtractSettings) -> "Result":
        """Extract landmarks, aligned crops, parts and descriptors.

        Returns
        -------
        Result
            Its table ``photos`` has a row for each file: ``id, subject, file, status, reason, used`` and the checks.

        Examples
        --------
        >>> photos = Study("new study").extract("photos", subjects="subjects.csv").photos
        >>> int(photos.used.sum())
        12
        """
        from featurex.commands.add import add_photos

        return add_photos(self._workspace, settings)

    @command(RegisterSettings, Job.INPUTS, study="output")
    def register(self, settings: RegisterSettings) -> "Result":
        """Register raw 3D scans to one common mesh.

        Returns
        -------
        Result
            Its table ``scans`` has a row for each file: ``id, subject, file, status, reason, used`` and the checks.

        Examples
        --------
        >>> Study("3d study").register("scans", guides="guides").scans.unit.tolist()
        ['mm']
        """
        from featurex.commands.add import add_scans

        return add_scans(self._workspace, settings)

    @command(FingerprintSettings, Job.INPUTS, study="output")
    def fingerprints(self, settings: FingerprintSettings) -> "Result":
        """Extract minutiae features from fingerprints.

        Returns
        -------
        Result
            Its table ``prints`` has a row for each file: ``id, subject, file, status, reason, used, minutiae`` and
            the checks.

        Examples
        --------
        >>> Study("study").fingerprints("prints").prints.subject.tolist()
        ['f01']
        """
        from featurex.commands.add import add
        from featurex.inputs.registry import KINDS

        return add(self._workspace, KINDS["prints"], settings.prints, settings)

    @command(ImportSettings, Job.INPUTS, "import", study="output")
    def import_shapes(self, settings: ImportSettings) -> "Result":
        """Import landmark files, or meshes that share a topology.

        Returns
        -------
        Result
            Its table ``shapes`` has a row for each specimen: ``id, subject, file, status, reason, used``,
            ``procrustes_distance``, ``turned_back`` (the axis that was reversed in a mirrored specimen) and
            ``estimated`` (the points that were missing).

        Examples
        --------
        >>> files = Study("study").export("faces.tps", "tps")
        >>> len(Study("other study").import_shapes("faces.tps").shapes)
        12
        """
        from featurex.commands.add import add_shapes

        return add_shapes(self._workspace, settings)

    @command(LandmarkSettings, Job.UPKEEP, name=None)
    def landmarks(self, settings: LandmarkSettings) -> "Shapes":
        """Return the landmarks of every input that has not failed and has no hidden part.

        Returns
        -------
        Shapes
            ``ids``; ``points``, (inputs, points, 2 or 3) in each input's own coordinates; for meshes
            ``triangles``, (triangles, 3); and ``curves``, the semilandmarks along each imported curve. Scans
            of several units are all given in millimetres.

        Examples
        --------
        >>> Study("study").landmarks().points.shape
        (12, 189, 2)
        """
        from featurex.commands.export import landmarks_of

        return landmarks_of(
            self._workspace.read(), settings.source, settings.with_hidden, standardised=settings.standardised
        )

    @command(ExportSettings, Job.UPKEEP)
    def export(self, settings: ExportSettings) -> list[Path]:
        """Write the landmarks for other programs.

        Returns
        -------
        list of pathlib.Path
            The files.

        Examples
        --------
        >>> Study("study").export("templates", "tem")[0].name
        'f01.tem'
        """
        from featurex.commands.export import export

        return export(
            self._workspace.read(),
            settings.path,
            settings.format,
            settings.source,
            settings.with_hidden,
            settings.points == "named",
            settings.standardised,
        )

    @command(TableSettings, Job.UPKEEP)
    def table(self, settings: TableSettings) -> "pd.DataFrame":
        """Write one table of all that the study knows about each face.

        A codebook is written beside the file, with a name that ends in ``_codebook.csv``.

        Returns
        -------
        pandas.DataFrame
            ``subject``, after ``id`` with a row for each photo; the tables' columns; quality checks, measures, and the
            scores and types of current results; then ``hog_0, hog_1`` and so on for each of `features`. With
            `output`, those descriptors are in the file alone. ``attrs["codebook"]`` has each variable's meaning.

        Examples
        --------
        >>> table = Study("study").table(per="photo", features="gist")
        >>> table[["id", "gender", "yaw", "fwhr", "gist_511"]].shape
        (12, 5)
        """
        from featurex.commands.table.columns import lacks_deep_features, store_for_table
        from featurex.commands.table.writing import table_of

        if not vars(settings.part(Linking)):
            snapshot = self._workspace.read()
            if not lacks_deep_features(snapshot, settings):
                return table_of(snapshot, settings)
        with self._workspace.opened(settings) as snapshot:
            store_for_table(snapshot, settings, self._workspace.workers)
            return table_of(snapshot, settings)

    @staticmethod
    @command_without_study(LearnSettings, Job.LANDMARKS)
    def learn(settings: LearnSettings) -> "Learning":
        """Learn a lab's own template from ten or more digitised photos.

        Returns
        -------
        Learning
            With the ``findings``, the ``template`` and the tables ``points`` (``point, mirror, error``) and
            ``examples`` (``id, status, reason, error, largest_error``). Errors are cross-validated, in per cent
            of pupil distance. `extract` takes the written file as its `detector`.

        Examples
        --------
        >>> files = Study("study").export("digitised.tps", format="tps")
        >>> len(Study.learn("photos", landmarks="digitised.tps", output="model.npz").points)
        189
        """
        from featurex.commands.learn.command import learn

        return learn(settings)

    @staticmethod
    @command_without_study(ScoreSettings, Job.TABLES)
    def score(settings: ScoreSettings) -> "Scores":
        """Compute scale scores and reliability from questionnaire answers.

        Returns
        -------
        Scores
            With the tables ``scores`` (the columns that are not items, then one for each scale), ``reliability``
            (``group, scale, items, n, alpha, ci_low, ci_high``) and ``items`` (``item_rest_r, alpha_if_dropped``).

        References
        ----------
        Cronbach (1951), Coefficient alpha and the internal structure of tests.

        Examples
        --------
        >>> import pandas as pd
        >>> answers = pd.DataFrame({"id": ["a", "b"], "calm": [5, 2], "tense": [1, 3]})
        >>> key = pd.DataFrame({"scale": "mood", "item": ["calm", "tense"], "reversed": ["no", "yes"]})
        >>> Study.score(answers, key, range=(1, 5)).scores.mood.tolist()
        [5.0, 2.5]
        """
        from featurex.commands.score import score

        return score(settings)

    @staticmethod
    @command_without_study(RatingsSettings, Job.TABLES)
    def ratings(settings: RatingsSettings) -> "Ratings":
        """Average the ratings of each face, and report their reliability.

        Returns
        -------
        Ratings
            With the tables ``means`` (``id``, then one column for each trait), ``reliability``
            (``trait, group, raters, faces, alpha, icc, icc_single``, with intervals), ``raters``
            (``trait, rater, faces, mean, sd, constant``) and ``components`` (``component, trait, loading,
            variance_share, above_noise``, or None where there are too few traits).

        Examples
        --------
        >>> import pandas as pd
        >>> raw = pd.DataFrame({"rater": [1, 1, 2, 2], "face": ["a", "b", "a", "b"], "warmth": [5, 2, 4, 1]})
        >>> Study.ratings(raw).means.warmth.tolist()
        [4.5, 1.5]
        """
        from featurex.commands.ratings import ratings

        return ratings(settings)

    @command(TaxonomySettings, Job.TYPES)
    def taxonomy(self, settings: TaxonomySettings) -> "Result":
        """Find eye, nose and mouth types, and test their stability.

        Returns
        -------
        Result
            With the tables ``members`` (``id, group, part, side, cluster, distance, outlier``), ``faces``
            (``id, group, code``), ``clusters`` (``cluster, size, share, representative, jaccard, silhouette``),
            ``stability`` (``types, structure, jaccard, p`` and more, for each part), ``sweep`` (``k, dunn``) and
            ``variance`` (``eigenfeatures, variance_explained``).

        References
        ----------
        Fuentes-Hurtado, F., Diego-Mas, J. A., Naranjo, V., & Alcañiz, M. (2019). Automatic classification of human
        facial features based on their appearance. PLoS ONE, 14(1), e0211314.

        Examples
        --------
        >>> Study("study").taxonomy(k=2, parts="nose").clusters.cluster.tolist()
        ['AN01', 'AN02']
        """
        return self._analyse(TAXONOMY, settings)

    @command(AssignSettings, Job.TYPES)
    def assign(self, settings: AssignSettings) -> "pd.DataFrame":
        """Place new faces in a study's taxonomy or in a taxonomy.npz.

        The photos are not added to the study. If the taxonomy has groups, `subjects` gives the group of each face.
        Without `subjects`, each face is coded in every group.

        Returns
        -------
        pandas.DataFrame
            A row for each photo and group: ``id, subject, file, status, reason, group, code``, and for each part its
            type, ``_distance``, ``_runner_up``, ``_runner_up_distance``, ``_remoteness`` and ``_far``, then
            ``_batch_shift`` and ``_batch_p``, which compare all the new faces with the taxonomy's own.

        Examples
        --------
        >>> faces = Study("study").taxonomy(k=2, parts="nose").faces
        >>> Study("study/taxonomy/taxonomy.npz").assign("photos/f01.jpg").code[0] == faces.code[0]
        True
        """
        from featurex.commands.use_taxonomy import assign_photos

        return assign_photos(self._workspace, settings)

    @command(CompositeSettings, Job.TYPES)
    def composite(self, settings: CompositeSettings) -> "np.ndarray":
        """Blend the types of a code into the group's average face.

        Returns
        -------
        numpy.ndarray
            (height, width, 3) RGB pixels of 8 bits.

        Examples
        --------
        >>> result = Study("study").taxonomy(k=2, parts="nose")
        >>> Study("study").composite("A-N02").shape[2]
        3
        """
        from featurex.commands.use_taxonomy import compose

        return compose(self._workspace, settings)

    @command(SurveySettings, Job.TYPES)
    def survey(self, settings: SurveySettings) -> "Result":
        """Write the human validation survey, or tabulate its answers.

        Answers count for the taxonomy that they were given on, even after that taxonomy is outdated.

        Returns
        -------
        Result
            Its folder holds ``survey.html``. With answers, it has the tables ``summary`` (``raters, expected, ci_low,
            ci_high, chance, kappa``), ``ranks`` (``rank, n, share, cumulative``) and ``answers`` (``rater, id,
            expected, chosen``), each with ``group``, ``part`` and ``taxonomy``.

        Examples
        --------
        >>> result = Study("study").taxonomy(k=2, parts="nose")
        >>> (Study("study").survey(targets=5).folder / "survey.html").exists()
        True
        """
        from featurex.commands.use_taxonomy import survey

        return survey(self._workspace, settings)

    @command(TraitSettings, Job.ANALYSES)
    def traits(self, settings: TraitSettings) -> "Result":
        """Test whether classifiers and regressors can predict traits.

        Returns
        -------
        Result
            With the tables ``verdicts`` (``group, trait, n, p, q, evidence, smallest_effect, verdict``),
            ``classification`` and ``best_classifiers`` (``accuracy, ci_low, ci_high, baseline, auc``), ``regression``
            and ``best_regressors`` (``rmse, baseline, r``), ``dimensions``, ``best_dimensions``, ``predictions`` and
            ``left_out``.

        References
        ----------
        Qin, R., Gao, W., Xu, H., & Hu, Z. (2016). Modern physiognomy: an investigation on predicting personality
        traits and intelligence from the human face. arXiv:1604.07499.

        Examples
        --------
        >>> result = Study("study").traits("iq", features="structural", repeats=1, permutations=99)
        >>> result.verdicts[["trait", "n"]].to_numpy().tolist()
        [['iq', 12]]
        """
        return self._analyse(TRAITS, settings)

    @command(SignatureSettings, Job.ANALYSES)
    def signature(self, settings: SignatureSettings) -> "Result":
        """Relate face shape to scores by PLS and PCA.

        Returns
        -------
        Result
            With the tables ``summary`` (``group, trait, n, components, r2, r, p, q, evidence, angle``), ``curves``
            (``r2`` and ``r`` by ``components``), ``pcs`` (``pc, variance, r, p, q``), ``left_out`` and, with
            `covariates`, ``covariates`` (CPLSC's ``r`` and ``p`` with each).

        References
        ----------
        Hu, S., Xiong, J., Fu, P., Qiao, L., Tan, J., Jin, L., & Tang, K. (2017). Signatures of personality on dense 3D
        facial images. Scientific Reports 7, 73. doi:10.1038/s41598-017-00071-5.

        Examples
        --------
        >>> Study("study").signature(["iq"], permutations=19).summary.n.tolist()
        [12]
        """
        return self._analyse(SIGNATURE, settings)

    @command(MorphospaceSettings, Job.ANALYSES)
    def morphospace(self, settings: MorphospaceSettings) -> "Result":
        """Compute PC scores, Procrustes ANOVA, disparity and asymmetry.

        Returns
        -------
        Result
            With the tables ``scores`` (``subject, centroid_size, pc1...``), ``components`` and ``disparity``
            (``group, n, disparity``); with a model ``anova`` (``term, df, ss, r2, f, p``); with groups ``distances``;
            and, where the points and inputs allow, ``asymmetry`` and ``replicates``.

        References
        ----------
        Adams and Otárola-Castillo (2013). geomorph: an R package for the collection and analysis of geometric
        morphometric shape data. Methods in Ecology and Evolution 4, 393–399.

        Examples
        --------
        >>> Study("study").morphospace(model="gender + log(centroid_size)", permutations=19).anova.df.tolist()
        [1, 1, 9, 11]
        """
        return self._analyse(MORPHOSPACE, settings)

    @command(DimorphismSettings, Job.ANALYSES)
    def dimorphism(self, settings: DimorphismSettings) -> "Result":
        """Score sexual dimorphism by regression and CVA, and test it.

        Returns
        -------
        Result
            With the tables ``scores`` (``group, subject, sex, set, regression, cva``), ``summary`` (``method,
            allometry, n, auc, auc_low, auc_high, accuracy``), ``anova`` (``term, df, ss, r2, f, p``), ``groups``
            (``group, n, distance, angle_to_height``), with several groups ``angles``, and ``comparisons``,
            ``roc``, ``pcs``, ``segments``, ``sample_size`` and ``left_out``.

        References
        ----------
        Da Silva, C., Hoskens, H., Aponte, J. D., Caine, K., Weinberg, S. M., Claes, P., & Hallgrímsson, B. (2025).
        Measuring sexual dimorphism in human faces. Journal of Anatomy. doi:10.1111/joa.70056.

        Examples
        --------
        >>> Study("study").dimorphism("gender", permutations=19).summary.method.tolist()
        ['regression', 'cva']
        """
        return self._analyse(DIMORPHISM, settings)

    @command(MeasureSettings, Job.ANALYSES)
    def measure(self, settings: MeasureSettings) -> "Result":
        """Measure fWHR, asymmetry, averageness and more.

        Returns
        -------
        Result
            With the tables ``measures`` (``id, subject, group`` and each measure), ``subjects`` (each subject's means),
            ``summary`` (``group, measure, n, mean, sd`` and five percentiles), ``z_scores`` and ``percentiles``
            (each subject against the reference group) and, if maps were asked for, ``maps``.

        Examples
        --------
        >>> bool(Study("study").measure().measures.fwhr.between(1.5, 2.7).all())
        True
        """
        from featurex.analyses.measure.defining import defining
        from featurex.analyses.runs import run_analysis

        with self._workspace.opened(settings) as snapshot, defining(snapshot, settings):
            return run_analysis(snapshot, MEASURE, settings, self._workers)

    @command(CorrelateSettings, Job.ANALYSES)
    def correlate(self, settings: CorrelateSettings) -> "Result":
        """Correlate traits with measures, scores or other columns.

        Returns
        -------
        Result
            With the tables ``correlations`` (``group, trait, variable, n, r, ci_low, ci_high, p, q``),
            ``regression`` (each trait on all the variables: ``beta``, its interval, ``p, q, vif``) and ``models``
            (``group, trait, n, r2, adjusted_r2, p``).

        Examples
        --------
        >>> Study("study").correlate("dominance", with_="fwhr,skin_l").correlations.variable.tolist()
        ['fwhr', 'skin_l']
        """
        return self._analyse(CORRELATE, settings)

    @command(AverageSettings, Job.PICTURES)
    def average(self, settings: AverageSettings) -> "Result":
        """Make average faces, composites and transforms.

        Returns
        -------
        Result
            With the tables ``averages`` (``average, n, file``), ``members`` (``average, subject``) and, with a
            direction, ``transforms`` (``id, amount, file`` and, for photos, ``colour_amount``). The files are in its
            ``folder``.

        Examples
        --------
        >>> Study("study").average(group="gender").averages.n.tolist()
        [6, 6]
        """
        return self._analyse(AVERAGE, settings)

    @command(StimulusSettings, Job.PICTURES)
    def stimuli(self, settings: StimulusSettings) -> "pd.DataFrame":
        """Make aligned, masked and matched pictures for an experiment.

        The pictures are made from the original photos, which must be available.

        Returns
        -------
        pandas.DataFrame
            A row for each picture: ``file, id, subject, source, width, height, misfit``, and the settings.
            Matched sets add ``set``, and the values of their variables.

        Examples
        --------
        >>> Study("study").stimuli("ovals", only="f01,m01", mask="oval", size="200x260").file.tolist()
        ['f01.png', 'm01.png']
        """
        from featurex.commands.stimuli.sets import make_stimuli

        if not vars(settings.part(Linking)):
            return make_stimuli(self._workspace.read(), settings, self._workers)
        with self._workspace.opened(settings) as snapshot:
            return make_stimuli(snapshot, settings, self._workers)

    @command(MorphSettings, Job.PICTURES)
    def morph(self, settings: MorphSettings) -> "pd.DataFrame":
        """Make a continuum between two faces or averages.

        Returns
        -------
        pandas.DataFrame
            A row for each picture: ``file, step, share, first, last, width, height``, and the settings. ``share``
            goes from 0, the first face, to 1.

        Examples
        --------
        >>> Study("study").morph("f01", "m01", "continuum", steps=3).share.tolist()
        [0.0, 0.5, 1.0]
        """
        from featurex.commands.stimuli.morphs import make_morph

        return make_morph(self._workspace.read(), settings, self._workers)

    @command(ReviewSettings, Job.LANDMARKS)
    def review(self, settings: ReviewSettings) -> "Results":
        """Check and correct landmarks in the browser.

        The method returns when the user presses Finish on the page, or Ctrl-C.

        Returns
        -------
        dict of str to Result
            The results of `update`, which runs after the review.

        Examples
        --------
        >>> Study("study").review(browser=False)
        Review the faces at http://127.0.0.1:...
        {}
        """
        from featurex.review.server import serve

        serve(self._workspace, settings)
        return self.update()

    @command(AcceptSettings, Job.LANDMARKS)
    def accept(self, settings: AcceptSettings) -> None:
        """Clear the flags of inputs that you have looked at.

        Every analysis then uses the face with its points as they are, even if a part is hidden or cut off. The
        acceptance ends if the points change.

        Returns
        -------
        None

        Examples
        --------
        >>> Study("study").accept("f01")
        """
        from featurex.commands.accept import accept

        accept(self._workspace, settings)

    @command(ExcludeSettings, Job.LANDMARKS)
    def exclude(self, settings: ExcludeSettings) -> None:
        """Keep inputs or subjects out of every analysis.

        An exclusion still applies after a file is renamed, and it covers copies of the photo. If you exclude a copy,
        the original stays in use.

        Returns
        -------
        None

        Examples
        --------
        >>> study = Study("study")
        >>> study.exclude(["f01", "m01"])
        >>> len(study.landmarks().ids)
        10
        """
        from featurex.commands.exclude import exclude

        exclude(self._workspace, settings)

    @command(Settings, Job.UPKEEP)
    def status(self, settings: Settings) -> "Status":
        """List the sources, what has changed in them, and the results.

        This is the only command that does not take in changes. It writes nothing.

        Returns
        -------
        Status
            ``sources`` and ``results`` give each one's state by its path, and ``findings`` the same in sentences.

        Examples
        --------
        >>> list(Study("study").status().sources.values())
        ['unchanged', 'unchanged']
        """
        from featurex.commands.status import status_of

        return status_of(self.path)

    @command(Linking, Job.UPKEEP)
    def update(self, settings: Linking) -> "Results":
        """Read what has changed, and run the outdated analyses again.

        Every result that can be made again is made. `featurex.InputError` then names any others, with the reasons.

        Returns
        -------
        dict of str to Result
            The results that were made again, by folder.

        Examples
        --------
        >>> study = Study("study")
        >>> result = study.measure()
        >>> study.exclude("f01")
        >>> len(study.update()["measure"].measures)
        11
        """
        from featurex.commands.update import update

        return update(self._workspace, settings)

    @command(ForgetSettings, Job.UPKEEP)
    def forget(self, settings: ForgetSettings) -> None:
        """Stop following a source, a table or a result.

        The records of a source are deleted, unless `keep` is given. A result moves to ``earlier``. Decisions and the
        user's own files stay.

        Returns
        -------
        None

        Examples
        --------
        >>> study = Study("study")
        >>> study.forget("subjects.csv")
        >>> len(study.status().sources)
        1
        """
        from featurex.commands.forget import forget

        forget(self._workspace, settings)
