from tokeneconomizer.report import names


def test_projects_are_shortened_only_as_far_as_they_stay_distinct():
    labels = names.distinct(["/a/shop", "/b/shop", "/a/api/", "C:\\code\\docs", "/"], names.folder)
    assert list(labels.values()) == ["/a/shop", "/b/shop", "api", "docs", "/"]
