import re

from small_models import HERE


def test_examples_run(monkeypatch):
    root = HERE.parents[2]
    monkeypatch.chdir(root)
    page = (root / "docs/python.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert examples
    exec("".join(examples), {})
