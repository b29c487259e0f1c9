"""The face mesh: 468 vertices, each with x and y in pixels and a depth in the same unit."""

import numpy as np

from afa.arrays import FloatArray, Image
from afa.face import networks
from afa.face.detection import Square, detect, tile_levels
from afa.face.geometry import resample, similarity, slope, transform

MESH_PX, IRIS_PX = 192, 64
# Logits of the mesh. Of training portraits, 97% are above the first, and none fitted upside down is above the
# second. A picture's only face needs neither, since a mask brings it near 0.
_LIKELY, _SURE = 5, 12
_IRIS_OUTPUTS = ["output_eyes_contours_and_brows", "output_iris"]
OUTER_CORNERS = (33, 263)  # of the right eye and the left
# Each eye's lids in the iris network's order: the lower from the outer corner to the inner, then the upper.
LIDS = (
    (33, 7, 163, 144, 145, 153, 154, 155, 133, 246, 161, 160, 159, 158, 157, 173),
    (263, 249, 390, 373, 374, 380, 381, 382, 362, 466, 388, 387, 386, 385, 384, 398),
)


def square_around(mesh: FloatArray) -> Square:
    """What to show the network next: 1.5 times the face, with the eyes level."""
    angle = slope(*mesh[list(OUTER_CORNERS)])
    level = similarity(np.zeros(2), 1.0, angle, (0, 0))
    upright = transform(level, mesh[:, :2])
    low, high = upright.min(axis=0), upright.max(axis=0)
    return Square((low + high) / 2 @ level[:2, :2], 1.5 * float((high - low).max()), angle)


def fit_mesh(rgb: Image, square: Square) -> tuple[FloatArray, float]:
    """The mesh (468, 3) in a square of the picture, and the logit that it holds a face."""
    to_input = square.to_input(MESH_PX)
    view = resample(rgb, to_input, (MESH_PX, MESH_PX))
    flat, logit = networks.run("mesh", view.astype(np.float32) / 255, ["conv2d_21", "conv2d_31"])
    vertices = flat.reshape(-1, 3)
    # The network puts a pixel's centre at a half.
    place = transform(np.linalg.inv(to_input), vertices[:, :2] - 0.5)
    return np.column_stack([place, vertices[:, 2] * square.side / MESH_PX]), float(logit[0])


def refine_lids(rgb: Image, mesh: FloatArray) -> FloatArray:
    """The mesh with its lids placed by the iris network, which sees each eye three times as large."""
    return eyes_on(rgb, mesh)[0]


def eyes_on(rgb: Image, mesh: FloatArray) -> tuple[FloatArray, FloatArray]:
    """`refine_lids`, and the centres (2, 2) of the right iris and the left."""
    refined, irises = mesh.copy(), []
    mirror = np.array([[-1, 0, IRIS_PX - 1], [0, 1, 0], [0, 0, 1]])
    for lids, is_left in zip(LIDS, (False, True), strict=True):
        outer, inner = mesh[[lids[0], lids[8]], :2]
        angle = slope(inner, outer) if is_left else slope(outer, inner)
        to_input = Square((outer + inner) / 2, 2.3 * float(np.linalg.norm(outer - inner)), angle).to_input(
            IRIS_PX
        )
        if is_left:  # the network knows one eye only
            to_input = mirror @ to_input
        view = resample(rgb, to_input, (IRIS_PX, IRIS_PX))
        outputs = networks.run("iris", view.astype(np.float32) / 255, _IRIS_OUTPUTS)
        outline, iris = (
            transform(np.linalg.inv(to_input), flat.reshape(-1, 3)[:, :2] - 0.5) for flat in outputs
        )
        refined[list(lids), :2] = outline[:16]
        irises.append(iris[0])
    return refined, np.array(irises)


def find_faces(rgb: Image, *, levels: int = 3, exhaustive: bool = False) -> list[FloatArray]:
    """The mesh of each face, the largest first.

    Smaller tiles are searched only until a face is found, unless `exhaustive`.
    """
    meshes: list[FloatArray] = []
    for tiles in tile_levels(rgb.shape[1], rgb.shape[0], levels):
        meshes += faces_in(rgb, tiles, [square_around(mesh) for mesh in meshes])
        if meshes and not exhaustive:
            break
    return sorted(meshes, key=lambda mesh: -square_around(mesh).side)


def faces_in(rgb: Image, tiles: list[Square], known: list[Square]) -> list[FloatArray]:
    """The mesh of each face in tiles of one size, but for the `known` faces."""
    meshes: list[FloatArray] = []
    for square in detect(rgb, tiles):
        others = [*known, *map(square_around, meshes)]
        if not any(is_same_face(square, other) for other in others):
            mesh = _new_face(rgb, square, _SURE if tiles[0].angle else _LIKELY if others else 0)
            if mesh is not None and not any(is_same_face(square_around(mesh), other) for other in others):
                meshes.append(mesh)
    return meshes


def _new_face(rgb: Image, square: Square, least_logit: float) -> FloatArray | None:
    """The network also fits a face upside down, or a piece of furniture, but is never sure of them."""
    mesh, logit = _refit(rgb, square)
    if 0 < logit < _SURE:
        turned = _refit(rgb, square_around(mesh)._replace(angle=square.angle + np.pi))
        if turned[1] > logit + _LIKELY:  # the wrong fit lay off centre, so this one has further to go
            mesh, logit = _refit(rgb, square_around(turned[0]))
    return mesh if logit > least_logit else None


def face_near(rgb: Image, square: Square) -> FloatArray | None:
    """The mesh of the face that a square roughly holds, if there is one."""
    mesh, logit = _refit(rgb, square)
    return mesh if logit > 0 else None


def _refit(rgb: Image, square: Square) -> tuple[FloatArray, float]:
    """Look again through the mesh's own square."""
    mesh, logit = fit_mesh(rgb, square)
    return fit_mesh(rgb, square_around(mesh)) if logit > 0 else (mesh, logit)


def is_same_face(one: Square, other: Square) -> bool:
    return bool(np.linalg.norm(one.centre - other.centre) < max(one.side, other.side) / 3)
