"""Writes small FBX files, as text."""
import base64

SECOND = 46186158000
TRIANGLE = ((0, 0, 0), (100, 0, 0), (0, 200, 0))


def array(name, values):
    return f"{name}: *{len(values)} {{\na: {','.join(map(str, values))}\n}}\n"


def flat(rows):
    return [value for row in rows for value in row]


def properties(values):
    lines = ""
    for name, value in values.items():
        kind = {tuple: "Vector3D", int: "int", float: "double", str: "KString"}[type(value)]
        text = f'"{value}"' if isinstance(value, str) else str(value).strip("()")
        lines += f'P: "{name.replace("Lcl", "Lcl ")}", "{kind}", "", "",{text}\n'
    return f"Properties70: {{\n{lines}}}\n"


def layer(kind, index, name, values):
    return (f'LayerElement{kind}: {index} {{\nName: "{kind}{index}"\n'
            'MappingInformationType: "ByPolygonVertex"\nReferenceInformationType: "Direct"\n'
            f'{array(name, flat(values))}}}\nLayer: {index} {{\nLayerElement: {{\n'
            f'Type: "LayerElement{kind}"\nTypedIndex: {index}\n}}\n}}\n')


class Fbx:
    """In centimetres, with Y up, unless its settings say otherwise."""

    def __init__(self, version=7400, **settings):
        self.head = (f"; FBX\nFBXHeaderExtension: {{\nFBXVersion: {version}\n}}\n"
                     f"GlobalSettings: {{\n{properties({'TimeMode': 6} | settings)}}}\n")
        self.objects, self.links = [], []

    def text(self):
        return (f"{self.head}Objects: {{\n{''.join(self.objects)}}}\n"
                f"Connections: {{\n{''.join(self.links)}}}\n")

    def link(self, child, parent, slot=None):
        self.links.append(f'C: "OP",{child},{parent},"{slot}"\n' if slot else
                          f'C: "OO",{child},{parent}\n')

    def add(self, kind, name, subclass, body, parent=None, slot=None):
        number = len(self.objects) + 1
        self.objects.append(f'{kind}: {number}, "{name}", "{subclass}" {{\n{body}}}\n')
        if parent is not None:
            self.link(number, parent, slot)
        return number

    def node(self, name, parent=0, **values):
        return self.add("Model", f"Model::{name}", "Null", properties(values), parent)

    def mesh(self, node, points=TRIANGLE, layers=""):
        corners = [*range(len(points) - 1), -len(points)]
        materials = ('LayerElementMaterial: 0 {\nMappingInformationType: "AllSame"\n'
                     f'ReferenceInformationType: "IndexToDirect"\n{array("Materials", [0])}}}\n'
                     'Layer: 0 {\nLayerElement: {\nType: "LayerElementMaterial"\n'
                     'TypedIndex: 0\n}\n}\n')
        return self.add("Geometry", "Geometry::shape", "Mesh", array("Vertices", flat(points)) +
                        array("PolygonVertexIndex", corners) + materials + layers, node)

    def material(self, node, **values):
        return self.add("Material", "Material::paint", "",
                        'ShadingModel: "phong"\n' + properties(values), node)

    def texture(self, material, slot, path, content=None, **values):
        names = f'FileName: "{path}"\nRelativeFilename: "{path}"\n'
        texture = self.add("Texture", "Texture::", "", names + properties(values), material, slot)
        if content:
            self.add("Video", "Video::map", "Clip",
                     f'{names}Content: ,\n"{base64.b64encode(content).decode()}"\n', texture)

    def skin(self, mesh, bones):
        """Each bone has its weight for each vertex, and where it stood when it was bound."""
        skin = self.add("Deformer", "Deformer::", "Skin", "", mesh)
        for bone, (weights, at) in bones.items():
            def moved(sign):
                return [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, *(sign * x for x in at), 1]
            body = (array("Indexes", list(weights)) + array("Weights", list(weights.values())) +
                    array("Transform", moved(-1)) + array("TransformLink", moved(1)))
            self.link(bone, self.add("Deformer", "SubDeformer::", "Cluster", body, skin))

    def shapes(self, mesh, **moves):
        """Each moves the first vertex, and like Maya's has no normals."""
        deformer = self.add("Deformer", "Deformer::", "BlendShape", "", mesh)
        channels = []
        for name, move in moves.items():
            channels.append(
                self.add("Deformer", f"SubDeformer::{name}", "BlendShapeChannel", "", deformer))
            self.add("Geometry", f"Geometry::{name}", "Shape", array("Indexes", [0]) +
                     array("Vertices", move), channels[-1])
        return channels

    def take(self, name, *curves):
        """Each curve is an object, its property, and the values by second."""
        stack = self.add("AnimationStack", f"AnimStack::{name}", "", properties({}))
        own = self.add("AnimationLayer", "AnimLayer::", "", properties({}), stack)
        for target, slot, keys in curves:
            node = self.add("AnimationCurveNode", "AnimCurveNode::", "", properties({}), own)
            self.link(node, target, slot)
            axes = ["DeformPercent"] if slot == "DeformPercent" else "XYZ"
            for axis, values in zip(axes, zip(*keys.values())):
                body = array("KeyTime", [SECOND * time for time in keys])
                self.add("AnimationCurve", "AnimCurve::", "",
                         body + array("KeyValueFloat", values), node, f"d|{axis}")
