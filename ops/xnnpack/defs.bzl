"""Dependencies that --config=no_xnnpack leaves out."""

def with_xnnpack(labels):
    return select({
        Label("//third_party:no_xnnpack"): [],
        "//conditions:default": labels,
    })
