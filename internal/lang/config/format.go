package config

import (
	"bytes"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"berth/internal/base/nesting"
)

// Format rewrites native syntax in the canonical style. The result is UTF-8, and keeps its line ends.
func Format(src []byte, filename string) ([]byte, hcl.Diagnostics) {
	if len(src) > MaxFileSize {
		return nil, unreadable(filename, errTooLarge())
	}
	text, err := toUTF8(src)
	if err != nil {
		return nil, unreadable(filename, err)
	}
	if diags := nesting.Check(hclsyntax.LexConfig, text, filename, hcl.InitialPos); diags != nil {
		return nil, diags
	}
	file, diags := hclwrite.ParseConfig(text, filename, hcl.InitialPos)
	if diags.HasErrors() {
		return nil, explainSyntax(text, diags)
	}
	modernise(file.Body(), "")
	return file.Bytes(), nil
}

// modernise rewrites the spellings that Terraform 0.11 needed. within is the path of block types.
func modernise(body *hclwrite.Body, within string) {
	for name, attr := range body.Attributes() {
		rewrite := unwrapped
		if within == "/variable" && name == "type" {
			rewrite = modernType
		}
		if tokens := rewrite(attr.Expr().BuildTokens(nil)); tokens != nil {
			body.SetAttributeRaw(name, tokens)
		}
	}
	for _, block := range body.Blocks() {
		block.SetLabels(block.Labels()) // This quotes bare labels.
		modernise(block.Body(), within+"/"+block.Type())
	}
}

// modernType spells out a quoted type or a bare collection type. It is nil for any other.
func modernType(tokens hclwrite.Tokens) hclwrite.Tokens {
	text := string(bytes.TrimSpace(tokens.Bytes()))
	if text == "list" || text == "map" || text == "set" {
		return hclwrite.TokensForFunctionCall(text, hclwrite.TokensForIdentifier("any"))
	}
	if len(tokens) == 3 && tokens[0].Type == hclsyntax.TokenOQuote {
		if modern, ok := unquotedType(string(tokens[1].Bytes)); ok {
			return hclwrite.TokensForIdentifier(modern)
		}
	}
	return nil
}

// unwrapped is the x of "${x}". It is nil for any other expression.
func unwrapped(tokens hclwrite.Tokens) hclwrite.Tokens {
	if len(tokens) < 5 || tokens[0].Type != hclsyntax.TokenOQuote || tokens[1].Type != hclsyntax.TokenTemplateInterp {
		return nil
	}
	end := 1
	for depth := 1; depth > 0; {
		end++
		switch tokens[end].Type {
		case hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
			depth++
		case hclsyntax.TokenTemplateSeqEnd:
			depth--
		}
	}
	if end != len(tokens)-2 {
		return nil
	}
	isNewline := func(token *hclwrite.Token) bool { return token.Type == hclsyntax.TokenNewline }
	inner := tokens[2:end]
	for isNewline(inner[0]) {
		inner = inner[1:]
	}
	for isNewline(inner[len(inner)-1]) {
		inner = inner[:len(inner)-1]
	}
	// Outside the template a line break would end the argument, unless parentheses hold it.
	held := inner[0].Type == hclsyntax.TokenOParen && inner[len(inner)-1].Type == hclsyntax.TokenCParen
	if slices.ContainsFunc(inner, isNewline) && !held {
		inner = slices.Concat(hclwrite.Tokens{{Type: hclsyntax.TokenOParen, Bytes: []byte("(")}}, inner,
			hclwrite.Tokens{{Type: hclsyntax.TokenCParen, Bytes: []byte(")")}})
	}
	// Comments and heredocs can make the bare form invalid; such an expression stays as it is.
	if _, diags := hclsyntax.ParseConfig(slices.Concat([]byte("x ="), inner.Bytes(), []byte("\n")), "", hcl.InitialPos); diags.HasErrors() {
		return nil
	}
	return inner
}
