//! Acceleration structures: what a ray can meet.
//!
//! There is no hierarchy. A ray is tested against every primitive, which suits the small scenes of tests.

type Vector = [f32; 3];

/// An affine map: the images of the three axes, and then of the origin.
pub type Transform = [Vector; 4];

const IDENTITY: Transform = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0; 3]];

/// A top-level acceleration structure.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    /// Numbered by their place here, as `InstanceIndex` gives it.
    pub instances: Vec<Instance>,
}

/// Some geometries, placed in a [`Scene`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Instance {
    /// Numbered by their place here, as `GeometryIndex` gives it.
    pub geometries: Vec<Geometry>,
    /// Where the instance stands.
    pub object_to_world: Transform,
    /// What `InstanceID` gives.
    pub id: u32,
    /// A ray meets the instance only if its own mask shares a bit with this.
    pub mask: u8,
    /// What the instance adds to the number of a hit group.
    pub hit_group_contribution: u32,
    /// Rays cannot cull its triangles by their facing.
    pub is_two_sided: bool,
    /// A triangle's front is where its vertices go counter-clockwise.
    pub is_counter_clockwise: bool,
    /// Overrides [`Geometry::is_opaque`].
    pub forced_opacity: Option<bool>,
}

/// One list of primitives of a bottom-level acceleration structure.
#[derive(Clone, Debug)]
pub struct Geometry {
    /// Numbered by their place here, as `PrimitiveIndex` gives it.
    pub primitives: Primitives,
    /// A hit needs no shader's approval.
    pub is_opaque: bool,
}

/// The primitives of a [`Geometry`], in object space.
#[derive(Clone, Debug)]
pub enum Primitives {
    /// The three vertices of each triangle.
    Triangles(Vec<[Vector; 3]>),
    /// The least and the greatest corner of each procedural primitive.
    Boxes(Vec<[Vector; 2]>),
}

/// What a shader traces.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ray {
    /// Direct3D's `RAY_FLAG` bits.
    pub flags: u32,
    /// Compared with [`Instance::mask`].
    pub mask: u8,
    /// In world space.
    pub origin: Vector,
    /// Where the ray starts, in lengths of its direction.
    pub least_t: f32,
    /// In world space, of any length.
    pub direction: Vector,
    /// Where the ray ends, in lengths of its direction.
    pub most_t: f32,
}

/// A primitive that a ray meets, before the ray's flags have had their say.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hit {
    /// `None` for a procedural primitive.
    pub triangle: Option<TriangleHit>,
    /// For a procedural primitive, where the ray enters its box.
    pub t: f32,
    /// A hit needs no shader's approval.
    pub is_opaque: bool,
    /// Its instance's place in the scene.
    pub instance_index: u32,
    /// See [`Instance::id`].
    pub instance_id: u32,
    /// What the instance adds to the number of a hit group.
    pub hit_group_contribution: u32,
    /// Its geometry's place in the instance.
    pub geometry_index: u32,
    /// Its place in the geometry.
    pub primitive_index: u32,
    /// Where the instance stands.
    pub object_to_world: Transform,
    /// The inverse of `object_to_world`.
    pub world_to_object: Transform,
    /// The ray's origin in object space.
    pub object_origin: Vector,
    /// The ray's direction in object space.
    pub object_direction: Vector,
}

/// What only a hit on a triangle has.
#[derive(Clone, Copy, Debug)]
pub struct TriangleHit {
    /// The weights of the second and the third vertex.
    pub barycentrics: [f32; 2],
    /// The ray sees its vertices in the order that its instance calls the front.
    pub is_front_face: bool,
    /// Its instance forbids culling by facing.
    pub is_two_sided: bool,
}

impl Instance {
    /// An instance at the origin that every ray can meet.
    pub fn new(geometries: Vec<Geometry>) -> Self {
        Self {
            geometries,
            object_to_world: IDENTITY,
            id: 0,
            mask: u8::MAX,
            hit_group_contribution: 0,
            is_two_sided: false,
            is_counter_clockwise: false,
            forced_opacity: None,
        }
    }

    fn add_hits(&self, instance_index: u32, ray: &Ray, hits: &mut Vec<Hit>) {
        let world_to_object = inverse(&self.object_to_world);
        let turned_origin = turn(&world_to_object, ray.origin);
        let origin = std::array::from_fn(|axis| turned_origin[axis] + world_to_object[3][axis]);
        let ray = Ray { origin, direction: turn(&world_to_object, ray.direction), ..*ray };
        for (geometry, geometry_index) in self.geometries.iter().zip(0..) {
            let hit = |primitive_index, t, triangle| Hit {
                triangle,
                t,
                is_opaque: self.forced_opacity.unwrap_or(geometry.is_opaque),
                instance_index,
                instance_id: self.id,
                hit_group_contribution: self.hit_group_contribution,
                geometry_index,
                primitive_index,
                object_to_world: self.object_to_world,
                world_to_object,
                object_origin: ray.origin,
                object_direction: ray.direction,
            };
            match &geometry.primitives {
                Primitives::Triangles(all) => hits.extend(all.iter().zip(0..).filter_map(|(vertices, index)| {
                    self.meet_triangle(&ray, vertices).map(|(t, triangle)| hit(index, t, Some(triangle)))
                })),
                Primitives::Boxes(all) => hits.extend(
                    all.iter()
                        .zip(0..)
                        .filter_map(|(corners, index)| Some(hit(index, enter_box(&ray, corners)?, None))),
                ),
            }
        }
    }

    /// After Möller and Trumbore.
    fn meet_triangle(&self, ray: &Ray, &[a, b, c]: &[Vector; 3]) -> Option<(f32, TriangleHit)> {
        let (first_edge, second_edge, from_corner) = (difference(b, a), difference(c, a), difference(ray.origin, a));
        let (p, q) = (cross(ray.direction, second_edge), cross(from_corner, first_edge));
        let determinant = dot(first_edge, p);
        let [u, v, t] = [dot(from_corner, p), dot(ray.direction, q), dot(second_edge, q)].map(|it| it / determinant);
        let is_front_face = (determinant > 0.0) != self.is_counter_clockwise;
        let is_inside = u >= 0.0 && v >= 0.0 && u + v <= 1.0 && t > ray.least_t && t < ray.most_t;
        is_inside.then_some((t, TriangleHit { barycentrics: [u, v], is_front_face, is_two_sided: self.is_two_sided }))
    }
}

impl Scene {
    /// All that a ray meets, in the order of the instances and their primitives.
    pub(crate) fn hits(&self, ray: &Ray) -> Vec<Hit> {
        let mut hits = Vec::new();
        for (instance, index) in self.instances.iter().zip(0..).filter(|(instance, _)| instance.mask & ray.mask != 0) {
            instance.add_hits(index, ray, &mut hits);
        }
        hits
    }
}

fn enter_box(ray: &Ray, corners: &[Vector; 2]) -> Option<f32> {
    let (mut entry, mut exit) = (ray.least_t, ray.most_t);
    for axis in 0..3 {
        let [a, b] = corners.map(|corner| (corner[axis] - ray.origin[axis]) / ray.direction[axis]);
        // A ray that lies in a face gives NaN, and that axis then says nothing.
        if !a.is_nan() && !b.is_nan() {
            (entry, exit) = (entry.max(a.min(b)), exit.min(a.max(b)));
        }
    }
    (entry <= exit).then_some(entry)
}

fn difference(a: Vector, b: Vector) -> Vector {
    std::array::from_fn(|axis| a[axis] - b[axis])
}

fn dot(a: Vector, b: Vector) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: Vector, b: Vector) -> Vector {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i])
}

/// Applies a transform without its translation.
fn turn(transform: &Transform, vector: Vector) -> Vector {
    std::array::from_fn(|row| dot([0, 1, 2].map(|column| transform[column][row]), vector))
}

fn inverse(&[x, y, z, origin]: &Transform) -> Transform {
    let rows = [cross(y, z), cross(z, x), cross(x, y)];
    let determinant = dot(x, rows[0]);
    let column = |axis: usize| rows.map(|row| row[axis] / determinant);
    [column(0), column(1), column(2), rows.map(|row| 0.0 - dot(row, origin) / determinant)]
}
