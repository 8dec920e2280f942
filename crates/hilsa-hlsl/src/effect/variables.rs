//! An effect's variables: their types, initial values and annotations.

use super::EffectBuilder;
use crate::ast::*;
use crate::diagnostics::{Error, Result};
use crate::resources::legacy_code;
use crate::symbol::Symbol;
use crate::types::{Access, Base, NumericClass, ObjectKind, Packing, StructId, Type};
use hilsa_formats::effect::{self as format, InitialValue, Kind, Version, object};
use hilsa_ir::source::Position;
use hilsa_ir::{Dimension, Stage};

/// An object's code in an effect of this version; `None` if it has no such objects.
pub(crate) fn object_code(version: Version, kind: ObjectKind) -> Option<u32> {
    use {Dimension::*, ObjectKind as K};
    if version == Version::V2_0 {
        return Some(legacy_code(kind).into()).filter(|&code| code != 0);
    }
    let position = |dimensions: &[Dimension], dimension| {
        dimensions.iter().position(|&known| known == dimension).map(|place| place as u32)
    };
    let code = match kind {
        K::String => object::STRING,
        K::BlendState => object::BLEND_STATE,
        K::DepthStencilState => object::DEPTH_STENCIL_STATE,
        K::RasterizerState => object::RASTERIZER_STATE,
        K::Shader(Stage::Pixel) => object::PIXEL_SHADER,
        K::Shader(Stage::Vertex) => object::VERTEX_SHADER,
        K::Shader(Stage::Geometry) => object::GEOMETRY_SHADER,
        K::UntypedTexture => 9,
        K::Typed(Buffer, Access::Read) => 22,
        K::Typed(CubeArray, _) => 23,
        K::Typed(shape, Access::Read) => {
            10 + position(
                &[Texture1D, Texture1DArray, Texture2D, Texture2DArray, Texture2DMs, Texture2DMsArray, Texture3D, Cube],
                shape,
            )?
        }
        K::RenderTargetView => object::RENDER_TARGET_VIEW,
        K::DepthStencilView => object::DEPTH_STENCIL_VIEW,
        K::Sampler(_) | K::ComparisonSampler => object::SAMPLER,
        K::Shader(Stage::Compute) => 28,
        K::Shader(Stage::Hull) => 29,
        K::Shader(Stage::Domain) => 30,
        K::Typed(shape, Access::Write) => {
            31 + position(&[Texture1D, Texture1DArray, Texture2D, Texture2DArray, Texture3D, Buffer], shape)?
        }
        K::Raw(Access::Read) => 37,
        K::Raw(Access::Write) => 38,
        K::Structured(Access::Read) => 39,
        K::Structured(Access::Write) => 40,
        K::Structured(Access::Append) => 43,
        K::Structured(Access::Consume) => 44,
        _ => return None,
    };
    (code < 28 || version == Version::V5_0).then_some(code)
}

pub(super) fn number_type(base: Base) -> format::NumberType {
    match base {
        Base::Bool => format::NumberType::Bool,
        _ if base.is_float() => format::NumberType::Float,
        _ if base.is_unsigned() => format::NumberType::Uint,
        _ => format::NumberType::Int,
    }
}

impl EffectBuilder<'_> {
    /// The buffers, and the variables outside them.
    pub(super) fn uniforms(&mut self) -> Result<(Vec<format::Buffer>, Vec<format::Variable>)> {
        let (program, types) = (self.program, &self.program.types);
        let is_in_buffer = |id: VariableId| {
            let (element, _) = types.innermost(program[id].ty);
            self.version != Version::V2_0 && !matches!(element, Type::Object(_)) && !types.is_interface(element)
        };
        let is_kept = |id: VariableId| {
            let kind = types.object_kind(types.innermost(program[id].ty).0);
            let is_foreign = kind.is_some_and(|kind| {
                // So that one source serves both, fx_2_0 leaves out Direct3D 10's objects.
                let is_left_out = matches!(kind, ObjectKind::StateBlock | ObjectKind::Shader(_))
                    || object_code(Version::V4_1, kind).is_some();
                object_code(self.version, kind).is_none() && (self.version != Version::V2_0 || is_left_out)
            });
            let is_interface = types.is_interface(types.innermost(program[id].ty).0);
            let is_left_out = is_foreign || is_interface && matches!(self.version, Version::V4_0 | Version::V4_1);
            matches!(program[id].storage, StorageClass::Uniform(_)) && !is_left_out
        };
        let outside: Vec<_> = program.globals.iter().copied().filter(|&id| is_kept(id) && !is_in_buffer(id)).collect();
        let inside: Vec<Vec<_>> = program
            .buffers
            .iter()
            .map(|buffer| buffer.members.iter().copied().filter(|&id| is_in_buffer(id)).collect())
            .collect();
        let mut buffers = Vec::new();
        for (buffer, members) in program.buffers.iter().zip(inside) {
            if self.version != Version::V2_0 && !members.is_empty() {
                buffers.push(self.buffer(buffer, &members)?);
            }
        }
        Ok((buffers, outside.into_iter().map(|id| self.variable(id)).collect::<Result<_>>()?))
    }

    fn buffer(&mut self, buffer: &Buffer, members: &[VariableId]) -> Result<format::Buffer> {
        let (offsets, size) =
            crate::resources::lay_out(members, self.program, self.context.symbols, self.context.messages)?;
        let mut variables = Vec::new();
        for (&id, offset) in members.iter().zip(offsets) {
            let has_explicit_offset = self.program[id].explicit_offset().is_some();
            variables.push(format::Variable { offset, has_explicit_offset, ..self.variable(id)? });
        }
        Ok(format::Buffer {
            name: self.text(buffer.name),
            size,
            is_texture: buffer.is_texture,
            is_single: buffer.is_single,
            is_shared: buffer.is_shared,
            register: buffer.register.map(|register| register.number),
            annotations: self.annotations(&buffer.annotations)?,
            variables,
        })
    }

    pub(super) fn annotations(&mut self, annotations: &[VariableId]) -> Result<Vec<format::Variable>> {
        let annotation = |&id: &VariableId| {
            let described = self.variable(id)?;
            let is_string = matches!(described.initial.first(), Some(InitialValue::String(_)));
            let is_allowed =
                is_string || matches!(described.ty.kind, Kind::Numeric { .. }) || self.version == Version::V2_0;
            if is_allowed && self.program[id].initializer.is_some() {
                Ok(described)
            } else {
                self.fail(self.program[id].at, Error::BAD_ANNOTATION)
            }
        };
        annotations.iter().map(annotation).collect()
    }

    fn declared(&mut self, name: Symbol, semantic: Option<Symbol>, ty: Type, at: Position) -> Result<format::Variable> {
        Ok(format::Variable::new(self.text(name), self.text(semantic.unwrap_or_default()), self.describe(ty, at)?))
    }

    fn variable(&mut self, id: VariableId) -> Result<format::Variable> {
        let variable = &self.program[id];
        let mut described = self.declared(variable.name, variable.semantic, variable.ty, variable.at)?;
        described.is_shared = variable.modifiers.contains(Modifiers::SHARED);
        let (annotations, blocks) =
            self.program.effect.variables.get(&id).map_or((&[][..], &[][..]), |parts| (&parts.0, &parts.1));
        described.annotations = self.annotations(annotations)?;
        let kind = self.program.types.object_kind(self.program.types.innermost(variable.ty).0);
        let elements = variable.initializer.map_or_else(Vec::new, |value| self.elements(value));
        described.initial = match (&mut described.ty.kind, kind, variable.initializer) {
            (Kind::Object(code), Some(ObjectKind::Shader(_)), _) => {
                let shaders: Vec<_> = elements.into_iter().map(|value| self.shader(value)).collect::<Result<_>>()?;
                if shaders.iter().any(format::Shader::is_full) && *code < *object::FULL_SHADERS.start() {
                    *code += object::FULL_SHADERS.start() - object::PIXEL_SHADER;
                } else if *code == object::GEOMETRY_SHADER && shaders.iter().any(|shader| !shader.streams.is_empty()) {
                    *code = object::GEOMETRY_SHADER_WITH_OUTPUT;
                }
                shaders.into_iter().map(InitialValue::Shader).collect()
            }
            (_, Some(ObjectKind::String), _) => {
                elements.into_iter().map(|value| self.string(value).map(InitialValue::String)).collect::<Result<_>>()?
            }
            (&mut Kind::Object(code), ..) => blocks
                .iter()
                .map(|block| self.assignments(block, Some(code)).map(InitialValue::States))
                .collect::<Result<_>>()?,
            (Kind::Interface, ..) => elements
                .into_iter()
                .map(|value| self.reference(value).map(|(name, element)| InitialValue::Instance(name, element)))
                .collect::<Result<_>>()?,
            (_, _, Some(value)) => {
                vec![InitialValue::Numbers(self.numbers(value)?.into_iter().map(|number| number.1).collect())]
            }
            _ => Vec::new(),
        };
        Ok(described)
    }

    /// The values in a list, or the one value.
    fn elements(&self, value: ExprId) -> Vec<ExprId> {
        if let ExprKind::Construct(list) = self.program[value].kind { self.program[list].to_vec() } else { vec![value] }
    }

    /// Every number of a constant, row by row.
    pub(super) fn numbers(&mut self, value: ExprId) -> Result<Vec<(format::NumberType, u32)>> {
        let mut types = Vec::new();
        self.program.types.leaves(self.program[value].ty, &mut types);
        let mut numbers = Vec::new();
        for (leaf, ty) in self.context.evaluate(value)?.into_iter().zip(types) {
            let base = ty.numeric().map_or(Base::Int, |numeric| numeric.base);
            let bits = |lane: usize| {
                if base == Base::Double { (leaf.as_float(lane) as f32).to_bits() } else { leaf.bits[lane] as u32 }
            };
            numbers.extend((0..leaf.ty.lanes()).map(|lane| (number_type(base), bits(lane))));
        }
        Ok(numbers)
    }

    fn describe(&mut self, ty: Type, at: Position) -> Result<format::Type> {
        let (types, symbols) = (&self.program.types, self.context.symbols);
        let (element, count) = types.innermost(ty);
        let footprint = types.footprint(ty);
        let (mut size, mut stride, mut packed_size) = (
            types.size(ty, Packing::Rows),
            types.stride(element, Packing::Rows),
            4 * (footprint.components - footprint.objects),
        );
        let mut name = types.name(element, symbols);
        let kind = match element {
            Type::Numeric(numeric) if numeric.base != Base::Double || self.version == Version::V2_0 => {
                // An effect has no halves, and names them as the floats that they are.
                name = name.replace("half", "float");
                let shape = match numeric.class {
                    NumericClass::Scalar => format::NumberClass::Scalar,
                    NumericClass::Vector => format::NumberClass::Vector,
                    NumericClass::Matrix => format::NumberClass::Matrix,
                };
                Kind::Numeric {
                    base: number_type(numeric.base),
                    shape,
                    rows: numeric.rows,
                    columns: numeric.columns,
                    is_column_major: numeric.is_packed_by_columns(),
                }
            }
            Type::Struct(_) if types.is_interface(element) && self.version == Version::V5_0 => {
                (size, stride, packed_size) = (16 * count.unwrap_or(1), 16, 16 * count.unwrap_or(1));
                Kind::Interface
            }
            Type::Struct(id) if footprint.objects == 0 => self.structure(id, at)?,
            _ => {
                let kind = types.object_kind(element);
                let Some((kind, code)) = kind.and_then(|kind| Some((kind, object_code(self.version, kind)?))) else {
                    return self.fail(at, Error::type_not_in_effect(self.version.profile(), name));
                };
                name = if kind == ObjectKind::String {
                    "String".to_owned()
                } else {
                    ObjectKind::name(if code == object::SAMPLER && kind != ObjectKind::ComparisonSampler {
                        ObjectKind::Sampler(None)
                    } else {
                        kind
                    })
                };
                Kind::Object(code)
            }
        };
        Ok(format::Type { name, kind, elements: count.unwrap_or(0), size, stride, packed_size })
    }

    fn structure(&mut self, id: StructId, at: Position) -> Result<Kind> {
        let declared = &self.program.types[id];
        let mut members = Vec::new();
        for field in &declared.fields {
            let offset = field.start.bytes[Packing::Rows as usize];
            members.push(format::Variable { offset, ..self.declared(field.name, field.semantic, field.ty, field.at)? });
        }
        let interface = |&id: &StructId| {
            let kind = Kind::Struct { members: Vec::new(), base: None, interfaces: Vec::new() };
            format::Type {
                name: self.text(self.program.types[id].name),
                kind,
                elements: 0,
                size: 0,
                stride: 0,
                packed_size: 0,
            }
        };
        let interfaces = declared.interfaces.iter().map(interface).collect();
        let base = declared.base.map(|base| self.describe(Type::Struct(base), at).map(Box::new)).transpose()?;
        Ok(Kind::Struct { members, base, interfaces })
    }
}
