package funcs

import (
	"crypto/rsa"
	"encoding/base64"
	"errors"
	"fmt"
	"hash"
	"io"

	"github.com/google/uuid"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/gocty"
	"golang.org/x/crypto/bcrypt"
	"golang.org/x/crypto/ssh"
)

// digest is a hash and the way to spell its result.
type digest struct {
	start func() hash.Hash
	spell func([]byte) string
}

func (d digest) ofText() function.Function {
	return mapText("str", func(s string) string {
		sum := d.start()
		sum.Write([]byte(s))
		return d.spell(sum.Sum(nil))
	})
}

func (d digest) ofFile(dir folder) function.Function {
	return hidingSecrets(returning(cty.String, texts("path"), func(args []cty.Value) (cty.Value, error) {
		file, err := dir.open(args[0].AsString())
		if err != nil {
			return cty.NilVal, err
		}
		defer func() { _ = file.Close() }()
		sum := d.start()
		_, err = io.Copy(sum, file)
		return cty.StringVal(d.spell(sum.Sum(nil))), err
	}))
}

var bcryptFunc = variadic(cty.String, texts("str"), new(param("cost", cty.Number)), func(args []cty.Value) (cty.Value, error) {
	if len(args) > 2 {
		return cty.NilVal, errors.New("bcrypt takes a string and at most a cost")
	}
	cost := bcrypt.DefaultCost
	if len(args) == 2 {
		if err := gocty.FromCtyValue(args[1], &cost); err != nil {
			return cty.NilVal, err
		}
	}
	hashed, err := bcrypt.GenerateFromPassword([]byte(args[0].AsString()), cost)
	if err != nil {
		return cty.NilVal, fmt.Errorf("the hash cannot be made: %w", err)
	}
	return cty.StringVal(string(hashed)), nil
})

var rsaDecryptFunc = returning(cty.String, texts("ciphertext", "privatekey"), func(args []cty.Value) (cty.Value, error) {
	sealed, err := base64.StdEncoding.DecodeString(args[0].AsString())
	if err != nil {
		return cty.NilVal, function.NewArgErrorf(0, "the ciphertext %q is not base64", args[0].AsString())
	}
	parsed, err := ssh.ParseRawPrivateKey([]byte(args[1].AsString()))
	if err != nil {
		return cty.NilVal, function.NewArgErrorf(1, "the private key cannot be read: %s", err)
	}
	key, ok := parsed.(*rsa.PrivateKey)
	if !ok {
		return cty.NilVal, function.NewArgErrorf(1, "the private key is a %T, and must be an RSA key", parsed)
	}
	plain, err := rsa.DecryptPKCS1v15(nil, key, sealed) //nolint:staticcheck // The language defines this padding, which EC2 uses for passwords.
	if err != nil {
		return cty.NilVal, fmt.Errorf("the key does not decrypt the ciphertext: %w", err)
	}
	return cty.StringVal(string(plain)), nil
})

var uuidFunc = returning(cty.String, nil, func([]cty.Value) (cty.Value, error) {
	return cty.StringVal(uuid.NewString()), nil
})

var uuidNamespaces = map[string]uuid.UUID{
	"dns": uuid.NameSpaceDNS, "url": uuid.NameSpaceURL, "oid": uuid.NameSpaceOID, "x500": uuid.NameSpaceX500,
}

var uuidV5Func = returning(cty.String, texts("namespace", "name"), func(args []cty.Value) (cty.Value, error) {
	space, named := uuidNamespaces[args[0].AsString()]
	if !named {
		var err error
		if space, err = uuid.Parse(args[0].AsString()); err != nil {
			return cty.NilVal, fmt.Errorf("the namespace %s is not dns, url, oid, x500 or a UUID (%w)", args[0].AsString(), err)
		}
	}
	return cty.StringVal(uuid.NewSHA1(space, []byte(args[1].AsString())).String()), nil
})
