//! That each kind of damage to a sound program is found.

use super::{Rules, check};
use crate::glsl::passes::lowering::stage_io;
use crate::glsl::testing::{lowered, written};
use crate::glsl::tree::{Binary, Expr, FunctionId, Math, Op, Program, Scalar, Stmt, StructId, Type, Unary, VarId};
use tercet_shader_types::Target;

/// The functions are `g`, `f`, the entry point and `main`. The body of `f` starts by declaring `v`.
fn sound() -> Program {
    let source = "var<private> total: f32; fn g(p: ptr<function, f32>) { *p += total; }
        fn f(x: f32) -> f32 { let v = vec2(x); var y = v.y; g(&y); return y; }";
    lowered(Target::Glsl300, &[], source)
}

fn named(program: &Program, name: &str) -> VarId {
    VarId(program.variables.iter().position(|variable| variable.name == name).unwrap())
}

fn broken_rule(program: &Program) -> Option<&'static str> {
    check(program, Rules::Invariants).err().map(|fault| fault.rule)
}

/// The rule that `stmt` breaks as the second statement of `f`.
fn rule_broken_by(stmt: Stmt) -> Option<&'static str> {
    let mut program = sound();
    program.functions[1].body.insert(1, stmt);
    broken_rule(&program)
}

#[test]
fn a_statement_that_breaks_an_invariant_is_found() {
    let program = sound();
    let x = program.functions[1].parameters[0];
    let [v, y, p] = ["v", "y", "p"].map(|name| named(&program, name));
    let read = |var| program.read(var);
    let call = |function, arg| Stmt::Call { function: FunctionId(function), args: vec![arg], result: None };
    assert_eq!(rule_broken_by(Stmt::Return(Some(read(x)))), None);
    for (stmt, rule) in [
        (Stmt::Declare { var: VarId(999), value: None }, "a variable does not exist"),
        (Stmt::Declare { var: v, value: None }, "a variable is declared twice"),
        (Stmt::Return(Some(read(y))), "a variable is used outside its scope"),
        (Stmt::Return(Some(read(p))), "a variable is used outside its scope"),
        (Stmt::Return(Some(Expr { ty: Type::FLOAT, ..read(v) })), "a variable is read as another type"),
        (Stmt::Return(None), "a `return` does not match its function"),
        (Stmt::Assign { place: read(v), value: read(x) }, "a value is assigned to another type"),
        (Stmt::Assign { place: Expr::float(1.0), value: read(x) }, "a value is assigned to"),
        (Stmt::Assign { place: read(x), value: read(x) }, "an input is assigned"),
        (Stmt::when(read(x), Vec::new()), "an `if` does not test a `bool`"),
        (Stmt::Break, "a `break` has nothing to leave"),
        (Stmt::Continue, "a `continue` is outside a loop's body"),
        (call(1, read(x)), "a function is called before it is defined"),
        (call(0, read(v)), "the arguments of a call do not match"),
        (call(0, Expr::float(1.0)), "a value is passed by reference"),
    ] {
        assert_eq!(rule_broken_by(stmt), Some(rule));
    }
}

#[test]
fn a_variable_in_the_wrong_function_is_found() {
    let mut program = sound();
    let var = named(&program, "v");
    program.functions[0].body.push(Stmt::Declare { var, value: None });
    assert_eq!(broken_rule(&program), Some("two functions share a variable"));

    let mut program = sound();
    let global = program.main_mut().body.remove(0);
    assert_eq!(broken_rule(&program), Some("a variable is used outside its scope"));
    program.functions[0].body.insert(0, global);
    assert_eq!(broken_rule(&program), Some("a global is declared outside `main`"));
}

#[test]
fn an_expression_of_the_wrong_type_is_found() {
    let (float, int, pair) = (|| Expr::float(1.0), || Expr::int(1), || Expr::zero(&Type::vec(2)));
    let gives_float = |op, args| Expr::new(op, args, Type::FLOAT);
    for (value, rule) in [
        (gives_float(int().op, vec![]), "a literal has another type"),
        (Expr::zero(&Type::Struct(StructId(0))), "a struct does not exist"),
        (Expr::construct(Type::vec(3), vec![pair(), pair()]), "a constructor's parts do not fit"),
        (gives_float(Op::Member(0), vec![pair()]), "a member has another type"),
        (gives_float(Op::Index, vec![pair(), float()]), "an index is not one integer"),
        (gives_float(Op::Index, vec![float(), int()]), "an element has another type"),
        (pair().convert(Scalar::Int).component(2), "a swizzle does not fit its vector"),
        (float().unary(Unary::LogicalNot), "a unary operator does not fit its operand"),
        (float().binary(Binary::Add, int()), "an operator does not fit its operands"),
        (Expr::select(Expr::bool(true), float(), int()), "a selection does not fit its operands"),
        (gives_float(Op::Convert, vec![pair()]), "a conversion changes the size"),
        (Expr::math(Math::Min, vec![float(), int()]), "a built-in function does not fit its operands"),
        (gives_float(Op::Select, vec![float()]), "an operation has the wrong number of operands"),
    ] {
        assert_eq!(rule_broken_by(Stmt::Return(Some(value))), Some(rule));
    }
}

#[test]
fn what_webgl_1_refuses_is_caught_until_it_is_lowered() {
    for (body, rule) in [
        ("var s = x; while s < 9.0 { s *= s; } return s;", "a loop does not count between constants"),
        ("return vec2(x, 1.0)[i32(x)];", "an index is not made of constants and loop counters"),
        ("let a = array(x, x); return a[0];", "an array is used as a value"),
        ("return f32(u32(x));", "an unsigned integer is left"),
        ("return f32(i32(x) % 3);", "an operator is missing"),
        ("return round(x);", "a built-in function is missing"),
        ("return mat2x3(vec3(x), vec3(x))[0].x;", "a matrix is not square"),
        ("return f32(any(vec2(x) < vec2(1.0)));", "an operator compares vectors"),
        ("switch i32(x) { default: { return x; } }", "a `switch` is left"),
    ] {
        let source = format!("fn f(x: f32) -> f32 {{ {body} }}");
        let message = super::lowered(&lowered(Target::Glsl100, &[stage_io::run], &source)).unwrap_err().message;
        assert!(message.ends_with(rule), "{body}: {message}");
        written(Target::Glsl100, &source).unwrap();
    }
}
