from reshift.pipeline.folds.files import read_predictions
from tests.support.data import settings


def read(folder, text, **keys):
    (folder / "in.csv").write_text(text)
    return read_predictions(folder / "in.csv", settings(files={"folder": str(folder), **keys}).files)


def test_a_file_uses_the_features_that_it_has(tmp_path, caplog):
    dataset = read(tmp_path, "label,age,p0,p1\n0,3,0.6,0.4\n1,5,0.1,0.9\n", features=["height", "age"])
    assert dataset.features.tolist() == [[3], [5]] and "no column 'height'" in caplog.text


def test_rows_with_a_gap_are_left_out_and_counted(tmp_path, caplog):
    dataset = read(tmp_path, "label,a,b\na,60,40\nNA,50,50\nb,,\nb,10,90\n")
    assert dataset.labels.tolist() == [0, 1] and dataset.folds[0].probs.tolist() == [[0.6, 0.4], [0.1, 0.9]]
    assert "a label or a prediction: 2" in caplog.text
