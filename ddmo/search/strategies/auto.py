from ddmo.search.strategies.tpe import Tpe


class Auto(Tpe):
    name = "auto"
    summary = "The default."
