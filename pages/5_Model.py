import streamlit as st

from ddmo.ui import shell
from ddmo.ui.model.overview import show_model_file, show_search_model

with shell.page("Model"):
    picker, switch = st.columns([4, 1], vertical_alignment="center")
    if switch.toggle("Open a model file", key="file", bind="query-params"):
        with picker:
            shell.muted("A file downloaded from this app, or saved with ddmo.save_model. Opening it runs no code.")
        show_model_file()
    else:
        with picker:
            search = shell.pick_search()
        if search is not None:
            show_search_model(search)
