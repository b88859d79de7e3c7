//! Tests `dialect!` with `poly`, a dialect of polynomials of bounded degree that is defined by its table alone.

use fircone_base::dialect;
use fircone_base::mlir::Function;

dialect! {
    /// The types of the dialect.
    pub enum Type {
        /// A polynomial whose degree is below the bound.
        Poly(bound: u32) ["!poly.poly<" bound ">"];
    }

    /// The operations of the dialect.
    pub enum Op {
        /// The sum of two polynomials.
        Add "poly.add" (a, b) as "%0, %1 : (!0, !1) -> !=" => if a == b { Ok(a) } else { Err("the types must agree") };
    }
}

const SUM: &str = "\
func.func @sum(%0: !poly.poly<10>, %1: !poly.poly<10>, %2: !poly.poly<3>) {
  %3 = poly.add %0, %1 : (!poly.poly<10>, !poly.poly<10>) -> !poly.poly<10>
  return
}
";

#[test]
fn round_trips_function() {
    let reformatted = SUM.replace("%1", "%other").replace(" : ", " // a comment\r\n\t:").replace("<10>", "< 10 >");
    assert_eq!(Function::<Op>::parse(&reformatted).unwrap().to_string(), SUM);
}

#[test]
fn reports_each_error_at_its_token() {
    for (original, replacement, message, labeled_text) in [
        ("%0, %1 :", "%0, %2 :", "the types must agree", "poly.add"),
        (
            "-> !poly.poly<10>",
            "-> !poly.poly<9>",
            "expected type `!poly.poly<10>`, found `!poly.poly<9>`",
            "!poly.poly<9>",
        ),
        ("%0, %1 :", "%0 %1 :", "expected `,`", "%1"),
        ("%0, %1 :", "%0, %4 :", "use of undefined value `%4`", "%4"),
        ("%3 =", "%2 =", "redefinition of value `%2`", "%2"),
        ("%3 =", "", "expected 1 result for `poly.add`, found 0", "poly.add"),
        ("<3>", "<many>", "expected an unsigned 32-bit integer", "many"),
        ("poly.add", "poly.mul", "unsupported operation `poly.mul`", "poly.mul"),
        ("poly.add", "\"poly.add\"", "unsupported generic operation syntax for `\"poly.add\"`", "\"poly.add\""),
    ] {
        let text = SUM.replace(original, replacement);
        let error = Function::<Op>::parse(&text).err().expect(message);
        let span = error.labels[0].span;
        assert_eq!((&*error.message, &text[span.start as usize..][..span.length as usize]), (message, labeled_text));
    }
}
