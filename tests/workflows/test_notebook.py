from drawn import write_discs

import coverslip


def test_datasets_checks_models_and_evaluations_print_in_a_line_and_show_a_table(discs, trained):
    dataset = coverslip.read_dataset(discs)
    assert repr(dataset) == "Dataset('discs', format='voc', images=40, classes=2, problems=0)"
    for shown in dataset, coverslip.check(discs), trained, coverslip.evaluate(discs, trained):
        assert len(repr(shown)) < 120 and "<tr><td>red</td>" in shown._repr_html_()
    assert len(repr(dataset.samples[0])) < 80


def test_a_class_name_stays_text_in_a_notebook(tmp_path):
    write_discs(tmp_path, 2, names={"red": "&lt;b&gt;red"})
    for shown in coverslip.read_dataset(tmp_path), coverslip.check(tmp_path):
        assert "&lt;b&gt;red" in shown._repr_html_() and "<b>" not in shown._repr_html_()
