package schema

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"mcptask/internal/jsonx"
)

// keywords is one schema object as the server wrote it.
type keywords = map[string]any

// A builder copies what can be checked out of a server's schema. The library's
// own reader refuses a whole schema for one old or malformed keyword, and
// rounds numbers.
type builder struct {
	document any
	oldDraft bool              // before 2019-09, where a $ref hides its siblings
	refs     map[string]string // the server's $ref to ours; "" if unusable
	defs     map[string]*jsonschema.Schema
	// loosened counts the places that may now allow more than the server meant.
	loosened int
}

func build(raw json.RawMessage) *tree {
	b := builder{refs: map[string]string{}, defs: map[string]*jsonschema.Schema{}}
	var root keywords
	if err := jsonx.Unmarshal(raw, &root); err != nil {
		return &tree{root: &jsonschema.Schema{}}
	}
	draft, _ := root["$schema"].(string)
	b.document, b.oldDraft = root, strings.Contains(draft, "/draft-0")
	return &tree{root: b.schema(root), defs: b.defs}
}

func (b *builder) schema(source any) *jsonschema.Schema {
	s := &jsonschema.Schema{}
	k, ok := source.(keywords)
	switch {
	case source == false:
		s.Enum = []any{}
	case !ok && source != true:
		b.loosened++
	case b.oldDraft && k["$ref"] != nil:
		k = keywords{"$ref": k["$ref"]}
	}
	for keyword := range k {
		if !copyValueRule(s, k, keyword) && !b.copyStructure(s, k, keyword) && !b.copyLogic(s, k, keyword) {
			b.loosened++
		}
	}
	copyNumberRules(s, k)
	if k["nullable"] == true { // OpenAPI's way to allow null
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{s, {Types: []string{"null"}}}}
	}
	return s
}

// isFalse reports whether s is the schema that nothing fits.
func isFalse(s *jsonschema.Schema) bool { return s.Enum != nil && len(s.Enum) == 0 }

// copyValueRule, like copyStructure and copyLogic, reports whether it took the
// keyword over with its full meaning.
func copyValueRule(s *jsonschema.Schema, k keywords, keyword string) (ok bool) {
	value := k[keyword]
	switch keyword {
	case "title", "description", "default", "examples", "$comment":
		return true
	case "type":
		s.Types = typeNames(value)
		return s.Types != nil
	case "enum":
		if list, _ := value.([]any); len(list) > 0 {
			s.Enum = list
		}
		return s.Enum != nil
	case "const":
		s.Const = &value
		return true
	case "pattern":
		if pattern, _ := value.(string); compiles(pattern) {
			s.Pattern = pattern
		}
		return s.Pattern != ""
	case "required":
		s.Required, ok = stringList(value)
	case "uniqueItems":
		s.UniqueItems, ok = value.(bool)
	case "minLength":
		s.MinLength, ok = count(value)
	case "maxLength":
		s.MaxLength, ok = count(value)
	case "minItems":
		s.MinItems, ok = count(value)
	case "maxItems":
		s.MaxItems, ok = count(value)
	case "minProperties":
		s.MinProperties, ok = count(value)
	case "maxProperties":
		s.MaxProperties, ok = count(value)
	}
	return ok
}

func (b *builder) copyStructure(s *jsonschema.Schema, k keywords, keyword string) bool {
	value := k[keyword]
	switch keyword {
	case "properties":
		s.Properties = b.schemaMap(value)
		return s.Properties != nil
	case "patternProperties", "additionalProperties":
		// Without every pattern, there is no telling what is additional.
		patterns, _ := k["patternProperties"].(keywords)
		for pattern := range patterns {
			if !compiles(pattern) {
				return false
			}
		}
		if keyword == "patternProperties" {
			s.PatternProperties = b.schemaMap(value)
		} else {
			s.AdditionalProperties = b.schema(value)
		}
	case "prefixItems":
		s.PrefixItems = b.schemaList(value)
	case "items":
		if _, tuple := value.([]any); tuple { // the older form of prefixItems
			s.PrefixItems = b.schemaList(value)
		} else {
			s.Items = b.schema(value)
		}
	case "dependentRequired", "dependencies":
		rules, _ := value.(keywords)
		s.DependentRequired = map[string][]string{}
		for name, rule := range rules {
			s.DependentRequired[name], _ = stringList(rule)
		}
		return keyword == "dependentRequired" // the other may hold schemas
	default:
		return false
	}
	return true
}

// copyLogic takes care where a schema that allows too much would make the
// whole allow too little: under oneOf, not and if.
func (b *builder) copyLogic(s *jsonschema.Schema, k keywords, keyword string) bool {
	value, before := k[keyword], b.loosened
	switch keyword {
	case "$ref":
		s.Ref = b.ref(value)
		return false // the target may be unfinished, so nothing is known of it
	case "allOf":
		s.AllOf = append(s.AllOf, b.schemaList(value)...)
	case "anyOf":
		s.AnyOf = b.schemaList(value)
	case "oneOf":
		if branches := b.schemaList(value); b.loosened == before {
			s.OneOf = branches
		} else {
			s.AllOf = append(s.AllOf, &jsonschema.Schema{AnyOf: branches})
		}
	case "not":
		if rule, ok := value.(keywords); ok && len(rule) == 0 { // how Zod writes "left out"
			s.Enum = []any{}
		} else if rule := b.schema(value); b.loosened == before {
			s.Not = rule
		}
	case "if":
		if rule := b.schema(value); b.loosened == before {
			s.If = rule
		}
	case "then":
		s.Then = b.schema(value)
	case "else":
		s.Else = b.schema(value)
	default:
		return false
	}
	return true
}

func (b *builder) schemaList(source any) []*jsonschema.Schema {
	list, _ := source.([]any)
	if len(list) == 0 {
		b.loosened++
	}
	var schemas []*jsonschema.Schema
	for _, element := range list {
		schemas = append(schemas, b.schema(element))
	}
	return schemas
}

func (b *builder) schemaMap(source any) map[string]*jsonschema.Schema {
	object, ok := source.(keywords)
	if !ok {
		return nil
	}
	schemas := make(map[string]*jsonschema.Schema, len(object))
	for name, element := range object {
		schemas[name] = b.schema(element)
	}
	return schemas
}

// typeNames returns the types that a "type" lists, or nil if one is unknown.
func typeNames(value any) []string {
	if _, single := value.(string); single {
		value = []any{value}
	}
	names, _ := stringList(value)
	for _, name := range names {
		if kindsNamed(name) == 0 {
			return nil
		}
	}
	return names
}

func stringList(value any) ([]string, bool) {
	list, ok := value.([]any)
	var texts []string
	for _, element := range list {
		text, ok := element.(string)
		if !ok {
			return nil, false
		}
		texts = append(texts, text)
	}
	return texts, ok
}

func compiles(pattern string) bool {
	_, err := regexp.Compile(pattern)
	return err == nil
}
