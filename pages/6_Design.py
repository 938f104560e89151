from functools import partial

from ddmo.ui import shell
from ddmo.ui.design import optimum, sources, suggestions, surfaces
from ddmo.ui.design.form import show_setup
from ddmo.ui.design.study import current_study

with shell.page("Design"):
    if searches := sources.finished_searches():
        study = current_study(searches)
        sources.show_models(study)
        show_setup(study)
        sections = {
            "Optimum": partial(optimum.show_optimum, study),
            "Sensitivity": partial(surfaces.show_sensitivities, study),
            "Curves": partial(surfaces.show_curves, study),
            "Map": partial(surfaces.show_map, study),
            "Next points": partial(suggestions.show_next_points, study),
        }
        shell.show_tabs(sections, "view")
