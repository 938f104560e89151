"""The Search page: the form, the editor of the space, config files, and fitting the surrogates."""
