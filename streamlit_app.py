from ddmo.ui import shell

with shell.page("Home"):
    shell.pick_search()
