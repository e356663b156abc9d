"""3MF packages, written out from the specification."""

import io
import zipfile

_NAMESPACES = (
    'xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02" '
    'xmlns:p="http://schemas.microsoft.com/3dmanufacturing/production/2015/06"'
)


def solid(name, mesh, attributes="", more=""):
    vertices = "".join(f'<vertex x="{x}" y="{y}" z="{z}"/>' for x, y, z in mesh.vertices)
    triangles = "".join(f'<triangle v1="{a}" v2="{b}" v3="{c}"/>' for a, b, c in mesh.faces)
    surface = f"<vertices>{vertices}</vertices><triangles>{triangles}</triangles>"
    return f'<object id="{name}" {attributes}><mesh>{surface}{more}</mesh></object>'


def model(objects, items="", attributes=""):
    return f"<model {_NAMESPACES} {attributes}><resources>{objects}</resources><build>{items}</build></model>"


def package(parts):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return data.getvalue()
