//! Choosing among overloads, and calling the source's own functions.

use super::{Arguments, Checker, Overloads};
use crate::ast::*;
use crate::diagnostics::Error;
use crate::intrinsic::Definition;
use crate::symbol::Symbol;
use crate::types::{Base, StructId, Synonym, TemplateArgument, Type};
use hilsa_ir::source::Position;
use smallvec::SmallVec;

/// The costs of conversions. Each kind is counted in its own bits of the sum, so one conversion of a kind outweighs
/// any number of the cheaper kinds.
mod cost {
    pub const SPLAT: u64 = 1;
    pub const WIDENING: u64 = 1 << 9;
    pub const TO_UNSIGNED: u64 = 1 << 18;
    pub const TO_SIGNED: u64 = 1 << 27;
    pub const NARROWING: u64 = 1 << 36;
    pub const TO_FLOAT: u64 = 1 << 45;
    pub const TRUNCATION: u64 = 1 << 54;
}

/// Fitted to the overloads that FXC chooses. The cost is that of promoting the argument to the type that it has in
/// common with the parameter, plus that of narrowing from there to the parameter's.
pub(crate) fn conversion_cost(from: Base, to: Base) -> u64 {
    use Base::*;
    let common = if from == Half { from.max(to) } else { from.common(to) };
    let down = u64::from(common != to) * cost::NARROWING;
    match (from, to) {
        _ if from == to => 0,
        (LiteralInt, Int | Uint) | (LiteralFloat, Half | Float | Double) => 0,
        (LiteralInt, Bool) => cost::NARROWING,
        (LiteralInt, _) | (LiteralFloat, Min10Float | Min16Float) => cost::TO_FLOAT,
        (LiteralFloat, _) => cost::NARROWING,
        (Uint | Min16Uint, Int) => cost::TO_SIGNED,
        _ if from == common => down,
        (Bool, _) => cost::TO_FLOAT + down,
        (Min12Int | Min16Int, Uint | Min16Uint) => cost::TO_FLOAT,
        _ if from.is_float() != common.is_float() => cost::TO_FLOAT + down,
        _ if from.is_unsigned() != common.is_unsigned() => cost::TO_UNSIGNED + down,
        _ => cost::WIDENING + down,
    }
}

/// Fitted to the overloads that DXC chooses between each two types of number.
pub(crate) fn dxc_conversion_cost(from: Base, to: Base) -> u64 {
    use {Base::*, cost::*};
    let width = |base: Base| if base.is_min_precision() { 2 } else { base.bytes() };
    let sign = match (from.is_unsigned(), to.is_unsigned()) {
        (false, true) => TO_UNSIGNED,
        (true, false) => TO_SIGNED,
        _ => 0,
    };
    match (from, to) {
        _ if from == to => 0,
        (LiteralInt, Bool) => NARROWING,
        (LiteralInt, _) => {
            if to.is_float() || to.is_min_precision() {
                TO_FLOAT
            } else {
                0
            }
        }
        (LiteralFloat, Min10Float | Min16Float) | (Bool, _) => TO_FLOAT,
        (LiteralFloat, _) => {
            if to.is_float() {
                0
            } else {
                NARROWING
            }
        }
        (_, Bool) => NARROWING,
        (Min10Float | Min16Float, Half) => NARROWING + WIDENING,
        _ if from.is_float() && to > from => WIDENING,
        (Half, _) => NARROWING + WIDENING,
        _ if from.is_float() => NARROWING,
        (_, Half) => TO_FLOAT + NARROWING,
        _ if to.is_float() => TO_FLOAT,
        (Min12Int | Min16Int, _) if to.is_unsigned() => TO_FLOAT,
        _ if width(to) < width(from) || from == Min16Uint && width(to) == 2 => {
            NARROWING + if from.is_unsigned() { 0 } else { sign }
        }
        _ if width(to) > width(from) => WIDENING + if from.is_unsigned() { sign } else { 0 },
        _ => sign.max(WIDENING),
    }
}

impl Checker<'_> {
    fn conversion_cost(&self, from: Type, to: Type) -> Option<u64> {
        let types = &self.program.types;
        types.converts(from, to).then(|| {
            let (from_count, to_count) = (types.components(from), types.components(to));
            let shape =
                u64::from(to_count > from_count) * cost::SPLAT + u64::from(to_count < from_count) * cost::TRUNCATION;
            match (from, to) {
                (Type::Numeric(from), Type::Numeric(to)) => {
                    shape
                        + (self.dialect.numbers.conversion_cost)(from.base, to.base)
                        + u64::from(from.enumeration != to.enumeration) * cost::SPLAT
                }
                _ => shape + u64::from(!types.same(from, to)) * cost::WIDENING,
            }
        })
    }

    /// Whether a parameter is an array of open length, and the argument one of the same elements.
    fn takes_any_length(&self, parameter: Type, argument: Type) -> bool {
        let types = &self.program.types;
        let arrays = types.as_array(parameter).zip(types.as_array(argument)).filter(|_| self.dialect.is_dxc);
        arrays.is_some_and(|(open, given)| open.length == 0 && types.same(open.element, given.element))
    }

    /// Whether an argument is group-shared memory of exactly this type, as a parameter that refers to such needs.
    fn is_shared_place(&self, mut argument: ExprId, ty: Type) -> bool {
        let is_same = self.program.types.same(self.program[argument].ty, ty);
        while let ExprKind::Field(whole, _) | ExprKind::Index(whole, _) | ExprKind::Swizzle(whole, _) =
            self.program[argument].kind
        {
            argument = whole;
        }
        let is_shared = |id: VariableId| self.program[id].modifiers.contains(Modifiers::GROUP_SHARED);
        is_same && matches!(self.program[argument].kind, ExprKind::Variable(id) if is_shared(id))
    }

    /// `None` if the function cannot take the arguments.
    fn call_cost(&self, function: FunctionId, arguments: &[ExprId]) -> Option<u64> {
        let (given, left_out) = self.program[function].parameters.split_at_checked(arguments.len())?;
        if left_out.iter().any(|&parameter| self.program[parameter].initializer.is_none()) {
            return None;
        }
        given.iter().zip(arguments).try_fold(0u64, |total, (&parameter, &argument)| {
            let parameter = &self.program[parameter];
            if parameter.modifiers.contains(Modifiers::GROUP_SHARED) && !self.is_shared_place(argument, parameter.ty) {
                return None;
            }
            let argument = match self.program[argument].kind {
                ExprKind::Contents(buffer)
                    if self.dialect.is_dxc && self.program.types.same(self.program[buffer].ty, parameter.ty) =>
                {
                    parameter.ty
                }
                _ if self.takes_any_length(parameter.ty, self.program[argument].ty) => parameter.ty,
                _ => self.program[argument].ty,
            };
            let inward = if parameter.is_input() { self.conversion_cost(argument, parameter.ty)? } else { 0 };
            let fills = || self.program.types.components(parameter.ty) >= self.program.types.components(argument);
            let outward = if parameter.is_output() {
                self.conversion_cost(parameter.ty, argument).filter(|_| fills())?
            } else {
                0
            };
            Some(total.saturating_add(inward + outward))
        })
    }

    /// Among overloads of one cost the lowest is called: a plain function, or else the most specialised template.
    pub fn generality(&self, function: FunctionId) -> u32 {
        self.templates
            .function_origins
            .get(&function)
            .map_or(0, |origin| u32::MAX - self.templates[origin.0].declaration.specificity())
    }

    /// The name under which an argument's type was written, if it is a variable or a cast. Operators and templates do not
    /// keep that name, so a choice that depends on it elsewhere is ambiguous, and not a guess.
    fn stated_synonym(&self, argument: ExprId) -> Option<Synonym> {
        let ty = match self.program[argument].kind {
            _ if self.body.as_ref().is_some_and(|body| self.program[body.function].is_instance) => return None,
            ExprKind::Variable(id) => self.program[id].ty,
            ExprKind::Convert(_) => self.program[argument].ty,
            _ => return None,
        };
        ty.numeric().map(|numeric| numeric.synonym)
    }

    /// How many arguments have their parameter's numbers under another name. This only breaks ties.
    fn renamed_arguments(&self, function: FunctionId, arguments: &[ExprId]) -> usize {
        let is_renamed = |&(&parameter, &argument): &(&VariableId, &ExprId)| {
            let (wanted, given) = (self.program[parameter].ty.numeric(), self.numeric(argument));
            wanted.zip(given).is_some_and(|(wanted, given)| {
                wanted.base == given.base && self.stated_synonym(argument).is_some_and(|it| it != wanted.synonym)
            })
        };
        self.program[function].parameters.iter().zip(arguments).filter(is_renamed).count()
    }

    /// The call of an intrinsic, if it takes the arguments at no more than the `cost` of the source's own function.
    fn cheaper_intrinsic(
        &mut self,
        (definition, explicit): (Definition, &[TemplateArgument]),
        cost: u64,
        name: Symbol,
        arguments: &[ExprId],
        at: Position,
    ) -> Option<ExprId> {
        let checkpoint = self.messages.checkpoint();
        let call = self.call_intrinsic(definition, name, explicit, arguments, at);
        let passed: Arguments = match self.program[call].kind {
            ExprKind::Intrinsic(_, passed) => self.program[passed].into(),
            ExprKind::Conditional(condition, a, b) => [condition, a, b][..].into(),
            ExprKind::Binary(_, a, b) => [a, b][..].into(),
            _ => Arguments::new(),
        };
        let add_cost = |total: u64, (&given, passed): (&ExprId, ExprId)| {
            Some(total.saturating_add(self.conversion_cost(self.program[given].ty, self.program[passed].ty)?))
        };
        let own_cost = arguments.iter().zip(passed).try_fold(0, add_cost);
        if own_cost.is_some_and(|own| own <= cost) && !self.messages.has_failed_since(checkpoint) {
            return Some(call);
        }
        self.messages.roll_back(checkpoint);
        None
    }

    /// In FXC, any of the source's functions that can take the arguments hides the intrinsic. In DXC they compete.
    pub(super) fn call(
        &mut self,
        functions: &[FunctionId],
        intrinsic: Option<(Definition, &[TemplateArgument])>,
        this: Option<ExprId>,
        name: Symbol,
        arguments: &[ExprId],
        at: Position,
    ) -> ExprId {
        if self.any_is_error(arguments) {
            return self.error_node(at);
        }
        let costs = functions.iter().filter_map(|&function| {
            let cost = self.call_cost(function, arguments)?;
            Some(((cost, self.generality(function), self.renamed_arguments(function, arguments)), function))
        });
        let mut costs: SmallVec<[_; 4]> = costs.collect();
        costs.sort_unstable();
        if let (Some(&((cost, ..), _)), Some(intrinsic), true) = (costs.first(), intrinsic, self.dialect.is_dxc)
            && let Some(call) = self.cheaper_intrinsic(intrinsic, cost, name, arguments, at)
        {
            return call;
        }
        match (&costs[..], intrinsic) {
            ([(best, _), (second, _), ..], _) if best == second => {
                self.reject(at, Error::ambiguous_call(&self.symbols[name]))
            }
            ([(_, function), ..], _) => self.call_function(*function, this, arguments, at),
            ([], Some((definition, explicit))) => self.call_intrinsic(definition, name, explicit, arguments, at),
            ([], None) => self.no_overload(name, arguments, at),
        }
    }

    pub(super) fn no_overload(&mut self, name: Symbol, arguments: &[ExprId], at: Position) -> ExprId {
        let types: Vec<String> = arguments.iter().map(|&argument| self.type_name(self.program[argument].ty)).collect();
        self.reject(at, Error::no_overload(&self.symbols[name], types.join(", ")))
    }

    fn call_function(&mut self, id: FunctionId, this: Option<ExprId>, arguments: &[ExprId], at: Position) -> ExprId {
        self.note_call(id, at);
        let mut list = Arguments::new();
        if let Some(parameter) = self.program[id].this {
            let is_its_own = |&this: &ExprId| {
                !self.dialect.is_dxc
                    || matches!((self.program[this].ty, self.program[id].owner), (Type::Struct(given), Some(owner)) if self.program.types.derives_from(given, owner))
            };
            let Some(this) = this.filter(is_its_own) else { return self.reject(at, Error::METHOD_WITHOUT_OBJECT) };
            if self.program[parameter].is_assigned || self.program[id].body.is_none() {
                // DXC has no constant methods, so one changes even a constant, but never a uniform.
                let is_local = matches!(self.program[self.root(this)].kind, ExprKind::Variable(id)
    if matches!(self.program[id].storage, StorageClass::Local | StorageClass::Parameter));
                self.pass_object(this, self.program[parameter].is_assigned && (is_local || !self.dialect.is_dxc));
            }
            list.push(this);
        }
        for index in 0..self.program[id].parameters.len() {
            let parameter = &self.program[self.program[id].parameters[index]];
            let (ty, is_output) = (parameter.ty, parameter.is_output());
            let Some(argument) = arguments.get(index).copied().or(parameter.initializer) else {
                return self.error_node(at);
            };
            if self.program.types.is_interface(ty) {
                self.pass_object(argument, false);
            } else if is_output && !self.is_uniform_object(argument) {
                if let ExprKind::Bits(..) = self.program[argument].kind {
                    return self.reject(self.program[argument].at, Error::BIT_FIELD_PASSED);
                }
                self.mark_written(argument, true);
                if let (Some(from), Some(to)) = (ty.numeric(), self.numeric(argument))
                    && from.count() != to.count()
                    && !(self.dialect.is_dxc && to.count() == 1)
                {
                    return self.cannot_convert(ty, to.into(), self.program[argument].at);
                }
                if let (Some(from), Some(to)) = (ty.numeric(), self.numeric(argument)) {
                    self.warn_of_loss(None, from, to, at);
                }
            }
            list.push(
                if is_output
                    || self.program.types.is_interface(ty)
                    || self.takes_any_length(ty, self.program[argument].ty)
                {
                    argument
                } else {
                    self.coerce_at(at, argument, ty)
                },
            );
        }
        self.mark_arrays_of_references(id, &list);
        let kind = ExprKind::Call(id, self.program.expression_list(&list));
        let call = self.add(kind, self.program[self.program[id].result].ty, at, false);
        if self.dialect.is_dxc { self.buffer_contents(call) } else { call }
    }

    /// A callee may index the arrays of what it is given by reference, and its body may not have been read yet.
    fn mark_arrays_of_references(&mut self, callee: FunctionId, arguments: &[ExprId]) {
        if !self.dialect.is_dxc {
            return;
        }
        let has_this = self.program[callee].this.is_some();
        for (index, &argument) in arguments.iter().enumerate() {
            let is_reference = index.checked_sub(has_this.into()).is_none_or(|index| {
                let parameter = self.program[callee].parameters.get(index);
                self.dialect.flow.passes_outputs_by_reference
                    && parameter.is_some_and(|&it| self.program[it].is_output())
            });
            if is_reference
                && self.program.types.holds_array(self.program[argument].ty)
                && let ExprKind::Variable(variable) = self.program[self.root(argument)].kind
            {
                self.program[variable].is_indexed = true;
            }
        }
    }

    /// FXC lets a resource be an output argument, and drops what the callee leaves in it.
    fn is_uniform_object(&self, argument: ExprId) -> bool {
        let ExprKind::Variable(id) = self.program[self.root(argument)].kind else { return false };
        matches!((self.program[argument].ty, self.program[id].storage), (Type::Object(_), StorageClass::Uniform(_)))
    }

    /// Marks an object as written, since a method may write it. A constant or a uniform is copied for the method
    /// instead, unless the method `is_sure` to write: then FXC changes the variable itself.
    pub(super) fn pass_object(&mut self, object: ExprId, is_sure: bool) {
        if self.program.types.is_interface(self.program[object].ty) || self.try_to_write(object, false).is_ok() {
            return;
        }
        if let ExprKind::Variable(id) = self.program[self.root(object)].kind
            && is_sure
            && (self.dialect.is_dxc || self.program[id].storage != StorageClass::Parameter)
            && self.program.types.footprint(self.program[id].ty).objects == 0
        {
            self.program[id].is_assigned = true;
        }
    }

    pub(super) fn methods_named(&self, owner: StructId, name: Symbol) -> SmallVec<[FunctionId; 4]> {
        self.program.types[owner].methods.iter().copied().filter(|&method| self.program[method].name == name).collect()
    }

    /// Whether a `<` after `object.name` opens a list of template arguments.
    pub fn may_be_method_template(&mut self, object: ExprId, name: Symbol) -> bool {
        let ty = self.program[object].ty;
        self.dialect.is_dxc && (matches!(ty, Type::Object(_)) || !self.methods_of(ty, name).templates.is_empty())
    }

    /// `explicit` is what stood in angle brackets after the name.
    pub fn method_call(
        &mut self,
        object: ExprId,
        name: Symbol,
        methods: &Overloads,
        explicit: &[TemplateArgument],
        arguments: &[ExprId],
        at: Position,
    ) -> ExprId {
        match self.program[object].ty {
            _ if self.any_is_error(arguments) => self.error_node(at),
            Type::Error => object,
            ty if arguments.is_empty() && self.symbols[name] == *"Get" && self.pointee(ty).is_some() => {
                self.at_address(object, self.pointee(ty).unwrap_or(Type::Error), at)
            }
            Type::Object(id) => self.resource_method(object, self.program.types[id], name, explicit, arguments, at),
            Type::Struct(_) if !methods.is_empty() => {
                self.call(&methods.functions, None, Some(object), name, arguments, at)
            }
            ty => self.reject(at, Error::no_such_method(self.type_name(ty), &self.symbols[name])),
        }
    }
}
