package expr

import (
	"regexp"
	"strings"
)

// An item's field is a bare name unless one of these three lists has that name.
const (
	ownNameList = "item variables cache secrets $ $run $loop $now DateTime Duration"

	globalList = "AggregateError Array ArrayBuffer Atomics BigInt BigInt64Array BigUint64Array Boolean DataView Date " +
		"Error EvalError Float16Array Float32Array Float64Array Function Infinity Int16Array Int32Array Int8Array " +
		"InternalError Intl Iterator JSON Map Math NaN Number Object Promise Proxy RangeError ReferenceError Reflect " +
		"RegExp Set SharedArrayBuffer String Symbol SyntaxError TypeError URIError Uint16Array Uint32Array Uint8Array " +
		"Uint8ClampedArray WeakMap WeakSet decodeURI decodeURIComponent encodeURI encodeURIComponent escape eval " +
		"globalThis isFinite isNaN parseFloat parseInt undefined unescape"

	reservedList = "await break case catch class const continue debugger default delete do else enum export extends " +
		"false finally for function if implements import in instanceof interface let new null package private " +
		"protected public return static super switch this throw true try typeof var void while with yield"

	takenList = ownNameList + " " + globalList + " " + reservedList
)

var (
	ownNames      = setOf(ownNameList)
	takenNames    = setOf(takenList)
	reservedWords = setOf(reservedList)
	literalWords  = setOf("true false null undefined")

	// inheritedNames are the properties that every object has without owning them.
	inheritedNames = setOf("constructor hasOwnProperty isPrototypeOf propertyIsEnumerable toLocaleString toString " +
		"valueOf __proto__ __defineGetter__ __defineSetter__ __lookupGetter__ __lookupSetter__")
)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	harmlessSymbols = setOf(". ?. , : ? ( ) ] { } + - * / % ! < > <= >= == != === !== & |")
	harmlessMethods = regexp.MustCompile(`^((to|from)[A-Z]\w*|now|local|utc|min|max|plus|minus|set|setZone|startOf|endOf|` +
		`diff|diffNow|hasSame|equals|as|shiftTo|rescale|normalize|negate|valueOf)$`)
)

// sparesLuxon reports whether an expression plainly cannot change Luxon, and so needs no copy of its
// own: it assigns nothing, reaches no constructor or global, and calls only methods that build new values.
func sparesLuxon(tokens tokenList) bool {
	for i, t := range tokens {
		previous := tokens.at(i - 1)
		called := previous.isValue() || previous.is("?.")
		var harmless bool
		switch {
		case tokens.isKey(i):
			// Under a harmless name, an object could hold any function.
			harmless = t.kind == nameToken && !inheritedNames[t.text] && !harmlessMethods.MatchString(t.text)
		case t.kind == nameToken:
			harmless = ownNames[t.text] || literalWords[t.text] || !takenNames[t.text] && !inheritedNames[t.text]
		case t.kind == memberToken:
			harmless = !inheritedNames[t.text] || harmlessMethods.MatchString(t.text)
		case t.kind == stringToken:
			harmless = !called
		case t.is("(") && called:
			harmless = previous.text == "$" || previous.kind == memberToken && harmlessMethods.MatchString(previous.text)
		case t.is("["):
			harmless = !called && !previous.is("{") && !previous.is(",") || called && tokens.at(i+1).kind == numberToken && tokens.at(i+2).is("]")
		default:
			harmless = t.kind == numberToken || t.kind == symbolToken && harmlessSymbols[t.text]
		}
		if !harmless {
			return false
		}
	}
	return true
}
