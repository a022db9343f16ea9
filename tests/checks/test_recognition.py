import pytest

from peakmatch.features.checks.recognition import recognise


@pytest.mark.parametrize(
    ("table", "lists"),
    [
        ("Run 12\n\nFile;Target\na.bed;CTCF\n", "files"),
        ("id,replicate,day,file\n1,1,7,a.bed\n2,1,7,b.bed\n", "files"),
        ("file,target\na.bed,CTCF,oops\n", "files"),
        ("sample,replicate,reads\nWT,1,2000\n", "samples"),
        ("chrom,start,end,name,peaks\nchr1,100,200,p1,3\n", "peaks"),
        ("id,log2FoldChange\nchr1:100-200,2.5\n", "peaks"),
        ("hello\n", None),
        ("", None),
    ],
)
def test_a_table_is_told_by_its_content(table, lists):
    assert recognise(table.encode()).lists == lists
