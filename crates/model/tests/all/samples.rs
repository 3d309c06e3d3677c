//! A small model in each format, using as much of the format as possible.

/// These four say the same.
pub const SHOPS: [(&str, &str); 4] = [
    (
        "m.toml",
        r#"constraints = ['pay == "cash" -> items * 2 <= 10 && !gift']
[parameters]
items = { range = [0, 10], step = 5 }
pay = ["card", "cash"]
gift = [false, true]
"#,
    ),
    (
        "m.txt",
        r#"-- a shop
[System]
Name: shop
[Parameter]
items (int) : 0, [5], 10
pay (enum) : card, cash
gift (boolean) : TRUE, FALSE
[Relation]
R1 : (items, pay, gift, 3)
[Constraint]
C1: pay = "cash" => items * 2 <= 10 && gift = FALSE
[Test Set]
pay,items,gift
card,5,*
"#,
    ),
    (
        "m.xml",
        r#"<?xml version="1.0"?>
<System name="shop"><Parameters>
<Parameter name="items" type="0"><values><value>0</value><value>5</value><value>10</value></values>
<basechoices><basechoice>5</basechoice></basechoices></Parameter>
<Parameter name="pay" type="1"><values><value>card</value><value>cash</value></values><basechoices/></Parameter>
<Parameter name="gift" type="2"><values><value>true</value><value>false</value></values></Parameter>
</Parameters>
<Relations><Relation Strength="3" Default="false">
<Parameter name="items"/><Parameter name="pay"/><Parameter name="gift"/></Relation></Relations>
<Constraints><Constraint text="pay = &quot;cash&quot; =&gt; items * 2 &lt;= 10 &amp;&amp; !gift"/></Constraints>
<Testset><Testcase><Value>1</Value><Value>card</Value><Value>5</Value><Value>*</Value></Testcase></Testset>
<Header><Value/><Value>PAY</Value><Value>ITEMS</Value><Value>GIFT</Value></Header>
</System>"#,
    ),
    (
        "m.ctw",
        "Model Shop // a shop
Parameters:
  items : [0 .. 10] step 5;
  pay : { card cash } /* no comma
  */ gift : {TRUE, FALSE}
Constraints:
  # pay == cash => items * 2 <= 10 AND not gift #
",
    ),
];

/// These three say the same.
pub const TREES: [(&str, &str); 3] = [
    (
        "m.uvl",
        r#"namespace shop
features
    Shop {abstract, note 'a, b'} // the root
        mandatory
            Pay
                alternative
                    Card
                    Cash
        [0..1]
            "Gift wrap" {
                constraint "Gift wrap" => Card }
constraints
    !Cash | Pay & Shop
"#,
    ),
    (
        "m.xml",
        r#"<featureModel><struct><and name="Shop" abstract="true"><description>a shop</description>
<alt name="Pay" mandatory="true"><feature name="Card" mandatory="true"/><feature name="Cash"/></alt>
<feature name="Gift wrap"/></and></struct>
<constraints><rule><imp><var>Gift wrap</var><not><var>Cash</var></not></imp></rule>
<rule><atmost1><var>Card</var><var>Cash</var></atmost1></rule></constraints></featureModel>"#,
    ),
    ("m.cnf", "c 1$ Shop\nc 2 Pay\nc 3 Card\nc 4 Cash\np cnf 5 5\nc 5 Gift wrap\n1 0 2 0\n3\n4 0\n-3 -4 0\n-5 3\n"),
];

pub const PICT: (&str, &str) = (
    "m.pict",
    r#"# builds
Os: linux | tux (3), mac, ~bsd
Host: <Os>
Jobs: 1, 8, ~8, ~many
Note: a\b, "q"
$Result: ok, fail
{ Os, Host } @ 2
{ Host, Jobs }
IF [os] LIKE "m?c*" THEN [Jobs] < 8 ELSE [Note] IN {"a\\b", "\"q\""};
NOT [Os] <> [Host] OR IsNegative() AND [$Result] = "fail";
"#,
);

pub const NATIVE: (&str, &str) = (
    "m.toml",
    r#"criterion = "base-choice"
constraints = ['count(lto, car.engine.turbo) <= 1', 'threads * 2 != 16 || mode != "thin"']
given = [{ lto = true }]
[parameters]
lto = { values = [false, true], auxiliary = true, strength = 1 }
threads = { values = [1, 8], negative = [-1], base = 8, weights = { 8 = 3 }, aliases = { 1 = ["one"] } }
mode = { values = ["thin", "it's"], only_if = "lto" }
[components.car]
strength = 2
parameters = { doors = { range = [1, 6] } }
constraints = ["engine.turbo -> doors < 3"]
[components.car.components.engine]
parameters = { turbo = [false, true], fuel = ["gas", 1.50] }
tests = [[true, "gas"], { turbo = false, fuel = 1.50 }]
[[groups]]
parameters = ["lto", "threads", "mode"]
strength = 3
[timing]
cycle = "500ms"
hold = ["6s", "1m"]
[cost]
base = 2
terms = [{ when = "lto", add = -1.5 }, { when = "threads > 0", add = 0.25, per = "threads" }]
setups = [{ parameters = ["lto", "mode"], cost = 100, terms = [{ when = "lto", add = 50 }] }]
"#,
);

pub fn all() -> impl Iterator<Item = (&'static str, &'static str)> {
    SHOPS.into_iter().chain(TREES).chain([PICT, NATIVE, ("m.model", "2\n3\n2 3 2\n")])
}
