// The answers are those of Terraform 1.15.5.
import { assertRefused, assertResults } from "./value_table.ts";

Deno.test("collection functions give the peers' values and types", () => {
  assertResults(`
    distinct([[1], [2], [1]]) => [[1],[2]] : list(tuple([number]))
    length("x\\u0301\\r\\n") => 2 : number
    length("a") / length("abc") => 0.33333333333333333334 : number
    lookup(tomap({a = "x"}), "b", 1) => "1" : string
    matchkeys(["a", "b"], [1, 2], ["2"]) => ["b"] : list(string)
    merge(tomap({a = 1}), tomap({b = 2})) => {a=1,b=2} : map(number)
    merge(null, []) => {} : object({})
    one(tolist([])) => null : any
    range(1, 0, -0.5) => [1,0.5] : list(number)
    range(1, 1, 0) => [] : list(number)
    setintersection([1, 2], ["2"], ["2", "3"]) => ["2"] : set(string)
    setproduct([1, "a"], [true]) => [["1",true],["a",true]] : list(tuple([string, bool]))
    setproduct([], [1]) => [] : list(tuple([any, number]))
    setsubtract(["a", "b"], []) => ["a","b"] : set(string)
    setsubtract([1, 2], ["1"]) => ["2"] : set(string)
    sum([0.1, "0.2"]) => 0.3 : number
    transpose({a = ["x", "x"], b = ["x"]}) => {x=["a","a","b"]} : map(list(string))
  `);
});

Deno.test("collection functions tell what they can of unknown values, and keep marks where the peers do", () => {
  assertResults(`
    alltrue([U == "", false]) => ? : bool
    alltrue([false, U == ""]) => false : bool
    anytrue([U == "", true]) => true : bool
    chunklist([sensitive("a"), "b", "c"], 2) => [[S!"a","b"],["c"]] : list(list(string))
    coalesce("", null, U, "a") => ? : string
    coalesce(1, U) => "1" : string
    coalescelist([], ["a"], D) => ["a"] : tuple([string])
    compact(["a", U]) => ? : list(string)
    concat(tolist([1]), tolist([sensitive("a")])) => ["1",S!"a"] : list(string)
    concat(sensitive([1]), ["a"]) => S![1,"a"] : tuple([number, string])
    concat([1], split(",", U)) => ? : any
    contains([U, "a"], "a") => true : bool
    contains([U], "a") => ? : bool
    contains(["p-\${U}"], "a") => false : bool
    element([sensitive("a"), "b"], -1) => "b" : string
    element(split(",", U), 3) => ? : string
    flatten([null, [U, [1]]]) => [null,?,1] : tuple([any, string, number])
    flatten([[1], split(",", U)]) => ? : any
    flatten([sensitive([1]), 2]) => S![1,2] : tuple([number, number])
    index([U, "a"], "a") => ? : number
    keys({b = U, a = sensitive(1)}) => ["a","b"] : tuple([string, string])
    keys(U == "" ? {a = 1} : {a = 2}) => ["a"] : tuple([string])
    length([U, sensitive(1)]) => 2 : number
    length(toset(["a", U])) => ? : number
    lookup({a = U, b = 1}, "b", 2) => 1 : number
    lookup({a = 1}, sensitive("a")) => S!1 : number
    merge({a = sensitive(1)}, null, {b = U}) => {a=S!1,b=?} : object({a = number, b = string})
    merge({a = 1}, D) => ? : any
    one(toset(["a", U])) => ? : string
    reverse([sensitive(1), "a"]) => ["a",S!1] : tuple([string, number])
    setintersection(["a"], [U]) => ? : set(string)
    setproduct(toset([2, 1]), [sensitive("a")]) => S![[1,"a"],[2,"a"]] : set(tuple([number, string]))
    setunion(["a"], [U], []) => ["a",?] : set(string)
    slice([1, sensitive("a"), true], 1, 2) => [S!"a"] : tuple([string])
    sort(["b", U]) => [?,?] : list(string)
    values({b = sensitive(1), a = U}) => [?,S!1] : tuple([string, number])
    zipmap([sensitive("a")], [1]) => S!{a=1} : object({a = number})
    zipmap(["a"], [sensitive(1)]) => {a=S!1} : object({a = number})
    zipmap([U], tolist([1])) => ? : map(number)
  `);
});

Deno.test("collection functions refuse what the peers refuse", () => {
  assertRefused(`
    chunklist([1], -1)
    coalesce("", null)
    coalescelist(null, ["a"])
    concat(toset([1]))
    element([], 0)
    index(toset(["a"]), "a")
    length(1)
    lookup({}, "a")
    matchkeys(["a"], [], [])
    merge({}, [])
    one([1, 2])
    range(2000)
    setproduct([1])
    slice([1], 0, 2)
    sort([null])
    sum([1 / 0, -1 / 0])
    transpose({a = [null]})
    zipmap([null], [1])
    list(1)
    map("a", 1)
  `);
});

Deno.test("repeated searches of one long list give the answers of a first search", () => {
  const repeated = (items, search, wanted) =>
    `[for list in [concat(range(20), ${items})] : [for wanted in ${wanted} : ${search}]][0]`;
  const found = (items, wanted) => `tolist(${repeated(items, "contains(list, wanted)", wanted)})`;
  const positions = (items, wanted) => `tolist(${repeated(items, "try(index(list, wanted), -1)", wanted)})`;
  const mixed = '["b", "a", "b", null, ["c"]]';
  assertResults(`
    ${found(mixed, '["z", "a", "c", "3", 3, null]')} => [false,true,false,false,true,true] : list(bool)
    ${found(mixed, '["z", "a", sensitive("a"), U]')} => [false,true,S!true,?] : list(bool)
    ${found('["a", sensitive("b")]', '["z", "a", "z"]')} => [S!false,S!true,S!false] : list(bool)
    ${found('[U, "a"]', '["z", "a", "z"]')} => [?,true,?] : list(bool)
    ${positions(mixed, '["b", "a", "b", "3", 3]')} => [20,21,20,-1,3] : list(number)
    ${positions('["a", U, "b"]', '["a", "a", "b"]')} => [20,20,?] : list(number)
  `);
});
