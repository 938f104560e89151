"""Commands run in this process, where the libraries are already loaded."""

from ddmo.cli.frame import execute


def call(capsys, *arguments):
    """The standard output and standard error of a command that succeeds."""
    code = execute([str(each) for each in arguments])
    out, err = capsys.readouterr()
    assert code == 0, err
    return out, err


def refusal(capsys, *arguments):
    """The one line with which a command refuses bad input."""
    code = execute([str(each) for each in arguments])
    out, err = capsys.readouterr()
    assert (code, out, err.count("\n")) == (2, "", 1), err
    return err
