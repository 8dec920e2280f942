//! Typing what DXC's `vk` namespace holds.

use super::Checker;
use crate::ast::{ExprId, ExprKind};
use crate::diagnostics::Error;
use crate::intrinsic::Intrinsic;
use crate::symbol::Symbol;
use crate::types::{Base, Enum, Numeric, TemplateArgument, Type};
use hilsa_ir::source::Position;

const ADDRESS: Type = Type::Numeric(Numeric::scalar(Base::Uint64));

/// The names of SPIR-V's scopes, in the order of their numbers.
const SCOPES: [&str; 6] = ["CrossDevice", "Device", "Workgroup", "Subgroup", "Invocation", "QueueFamily"];

/// The value of a constant such as `vk::DeviceScope`.
pub(super) fn scope_named(name: &str) -> Option<u32> {
    let stem = name.strip_prefix("vk::")?.strip_suffix("Scope")?;
    SCOPES.iter().position(|&scope| scope == stem).map(|number| number as u32)
}

impl Checker<'_> {
    /// `vk::BufferPointer<pointee>`. It is an address that only a cast makes a number, just as an `enum class` is.
    /// Every access is to one number, so the alignment that the source promises does not matter.
    pub(super) fn buffer_pointer(&mut self, pointee: Type, at: Position) -> Type {
        let known = self.program.types.vulkan.pointers.iter().find(|pointer| pointer.1 == pointee);
        if let Some(&(pointer, _)) = known {
            return pointer;
        }
        let name = format!("vk::BufferPointer<{}>", self.type_name(pointee));
        let enumeration = Enum { name: self.symbols.intern(&name), is_scoped: true, is_reflected_as_unsigned: false };
        let fits = self.dialect.bindings.is_for_vulkan && self.holds_only_numbers(pointee);
        let Some(id) = self.program.types.declare_enum(enumeration).filter(|_| fits) else {
            return self.wrong_type(at, Error::BAD_TYPE_ARGUMENTS);
        };
        let pointer = Numeric { enumeration: Some(id), ..Numeric::scalar(Base::Uint64) }.into();
        self.program.types.vulkan.pointers.push((pointer, pointee));
        pointer
    }

    fn holds_only_numbers(&self, ty: Type) -> bool {
        !matches!(ty, Type::Void | Type::Error) && self.program.types.footprint(ty).objects == 0
    }

    /// What a `vk::BufferPointer` points to.
    pub(super) fn pointee(&self, ty: Type) -> Option<Type> {
        self.program.types.vulkan.pointers.iter().find(|pointer| pointer.0 == ty).map(|pointer| pointer.1)
    }

    /// The value of type `ty` at an address. It can be assigned to.
    pub(super) fn at_address(&mut self, address: ExprId, ty: Type, at: Position) -> ExprId {
        if self.program.types.is_incomplete(ty) {
            return self.reject(at, Error::incomplete_type(self.type_name(ty)));
        }
        let address = self.program.expression_list(&[address]);
        self.add(ExprKind::Intrinsic(Intrinsic::AtAddress, address), ty, at, false)
    }

    /// `None` if there is no such function in `vk`.
    pub(super) fn vulkan_call(
        &mut self,
        name: Symbol,
        explicit: &[TemplateArgument],
        arguments: &[ExprId],
        at: Position,
    ) -> Option<ExprId> {
        let functions =
            ["RawBufferLoad", "RawBufferStore", "ReadClock", "static_pointer_cast", "reinterpret_pointer_cast"];
        let text = self.symbols[name].strip_prefix("vk::").filter(|_| self.dialect.bindings.is_for_vulkan)?;
        let function = functions.into_iter().find(|&function| function == text)?;
        let stated = if let Some(&TemplateArgument::Type(ty)) = explicit.first() { Some(ty) } else { None };
        let ty = stated.unwrap_or(Type::UINT);
        if let ("RawBufferLoad", &[_, alignment]) | ("RawBufferStore", &[_, _, alignment]) = (function, arguments)
            && self.constant_integer(alignment).is_some_and(i64::is_negative)
        {
            return Some(self.reject(self.program[alignment].at, Error::BAD_ALIGNMENT));
        }
        Some(match (function, arguments) {
            _ if self.any_is_error(arguments) || ty == Type::Error => self.error_node(at),
            _ if !self.holds_only_numbers(ty) => self.no_overload(name, arguments, at),
            ("RawBufferLoad", &[address] | &[address, _]) => {
                let address = self.coerce(address, ADDRESS);
                self.at_address(address, ty, at)
            }
            ("RawBufferStore", &[address, value] | &[address, value, _])
                if self.holds_only_numbers(self.program[value].ty) =>
            {
                let own = self.program[value].ty;
                let ty =
                    stated.unwrap_or(own.numeric().map_or(own, |it| Numeric { base: it.base.concrete(), ..it }.into()));
                let (address, value) = (self.coerce(address, ADDRESS), self.coerce(value, ty));
                let target = self.at_address(address, ty, at);
                let stored = self.add(ExprKind::Assign(target, value), ty, at, false);
                self.cast(stored, Type::Void, at)
            }
            ("ReadClock", &[scope]) => {
                let scope = self.coerce(scope, Type::UINT);
                let scope = self.program.expression_list(&[scope]);
                self.add(ExprKind::Intrinsic(Intrinsic::ReadClock, scope), ADDRESS, at, false)
            }
            ("static_pointer_cast" | "reinterpret_pointer_cast", &[pointer])
                if self.pointee(self.program[pointer].ty).is_some() =>
            {
                let (address, ty) = (self.cast(pointer, ADDRESS, at), self.buffer_pointer(ty, at));
                self.cast(address, ty, at)
            }
            _ => self.no_overload(name, arguments, at),
        })
    }
}
