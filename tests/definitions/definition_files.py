import json


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    return path


def define(path, description="Sorts mail.", extra="", name=None):
    return write(path, f"---\nname: {name or path.stem}\ndescription: {description}\n{extra}---\nPrompt.\n")
