def one_of(names):
    """A wildcard constraint. With no names it matches nothing."""
    return "|".join(map(re.escape, names)) or "(?!)"


def in_report(paths, rule, category, name):
    """Marks a job's PNG files for `snakemake --report`."""
    place = dict(caption=f"../report/{rule}.rst", category=category, subcategory=name)
    marked = lambda path: report(path, labels={"figure": Path(path).stem}, **place)
    return [marked(path) if path.endswith(".png") else path for path in paths]
