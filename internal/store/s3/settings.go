package s3

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"gopkg.in/ini.v1"
)

// parseURL returns a prefix that is empty or ends in a slash. Its errors repeat
// no part of the URL, which may hold a key by mistake.
func parseURL(url string) (bucket, prefix string, err error) {
	bucket, path, _ := strings.Cut(strings.TrimPrefix(url, "s3://"), "/")
	folders := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	const bucketCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"
	switch {
	case strings.Contains(bucket, ":"), strings.ContainsAny(url, "@?#"):
		return "", "", errors.New("the form is s3://BUCKET/PREFIX; give keys, the region and the endpoint in the AWS_* variables")
	case strings.Trim(bucket, ".") == "", strings.Trim(bucket, bucketCharacters) != "":
		return "", "", errors.New("it names no valid bucket; the form is s3://BUCKET/PREFIX")
	case slices.Contains(folders, "."), slices.Contains(folders, ".."):
		return "", "", errors.New("its prefix has . or .. as a folder")
	}
	for _, folder := range folders {
		prefix += folder + "/"
	}
	return bucket, prefix, nil
}

// A profile is one section of AWS's config and credentials files.
type profile struct {
	name   string
	values map[string]string
}

func loadProfile() (profile, error) {
	chosen := cmp.Or(os.Getenv("AWS_PROFILE"), os.Getenv("AWS_DEFAULT_PROFILE"))
	p := profile{name: cmp.Or(chosen, "default"), values: map[string]string{}}
	home, _ := os.UserHomeDir()
	found := false
	for _, source := range []struct{ variable, file string }{{"AWS_CONFIG_FILE", "config"}, {"AWS_SHARED_CREDENTIALS_FILE", "credentials"}} {
		path := os.Getenv(source.variable)
		if path == "" && home == "" {
			continue
		}
		path = cmp.Or(path, filepath.Join(home, ".aws", source.file))
		options := ini.LoadOptions{Loose: true, InsensitiveKeys: true, AllowNestedValues: true, SkipUnrecognizableLines: true, SpaceBeforeInlineComment: true}
		file, err := ini.LoadSources(options, path)
		if err != nil {
			// The parser's own message would quote the line, which may hold a key.
			return profile{}, fmt.Errorf("%s cannot be read", path)
		}
		for _, section := range file.Sections() {
			if strings.TrimSpace(strings.TrimPrefix(section.Name(), "profile ")) == p.name {
				found = true
				maps.Copy(p.values, section.KeysHash())
			}
		}
	}
	if chosen != "" && chosen != "default" && !found {
		return profile{}, fmt.Errorf("the AWS profile %q is in neither the config nor the credentials file", chosen)
	}
	return p, nil
}

// setting returns the first of the variables that is set, or else the profile's value.
func (p profile) setting(key string, variables ...string) string {
	for _, variable := range variables {
		if value := strings.TrimSpace(os.Getenv(variable)); value != "" {
			return value
		}
	}
	return p.values[key]
}

func (p profile) region() string {
	return cmp.Or(p.setting("region", "AWS_REGION", "AWS_DEFAULT_REGION"), "us-east-1")
}

// endpoint returns the URL of a service, and whether that is AWS's own.
func (p profile) endpoint(service string) (address string, isAWS bool, err error) {
	address = p.setting("endpoint_url", "AWS_ENDPOINT_URL_"+strings.ToUpper(service), "AWS_ENDPOINT_URL")
	if address == "" {
		address, isAWS = "https://"+service+"."+p.region()+".amazonaws.com", true
		if strings.HasPrefix(p.region(), "cn-") {
			address += ".cn"
		}
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "" || parsed.User != nil || parsed.RawQuery != "" {
		return "", false, errors.New("AWS_ENDPOINT_URL must have the form https://HOST or http://HOST:PORT, and AWS_REGION that of us-east-1")
	}
	return strings.TrimRight(address, "/"), isAWS, nil
}

func (p profile) httpClient() (*http.Client, error) {
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DisableCompression:  true,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     15 * time.Second,
	}
	if bundle := p.setting("ca_bundle", "AWS_CA_BUNDLE"); bundle != "" {
		certificates, err := os.ReadFile(bundle)
		if err != nil {
			return nil, fmt.Errorf("AWS_CA_BUNDLE: %w", err)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(certificates) {
			return nil, fmt.Errorf("AWS_CA_BUNDLE: %s holds no certificate", bundle)
		}
	}
	// A redirect would turn a PUT into a GET, and take the session's token elsewhere.
	stayHere := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &http.Client{Transport: transport, CheckRedirect: stayHere}, nil
}

// Settings say where the objects are, and how to reach them.
type Settings struct {
	Bucket      string
	Prefix      string // is empty, or ends in a slash
	BucketURL   string // has no slash at its end
	Region      string
	Client      *http.Client
	Credentials aws.CredentialsProvider
}

// LoadSettings reads a URL of the form s3://BUCKET/PREFIX, and AWS's usual variables and files.
func LoadSettings(url string) (Settings, error) {
	bucket, prefix, err := parseURL(url)
	if err != nil {
		return Settings{}, err
	}
	p, err := loadProfile()
	if err != nil {
		return Settings{}, err
	}
	client, err := p.httpClient()
	if err != nil {
		return Settings{}, err
	}
	endpoint, isAWS, err := p.endpoint("s3")
	if err != nil {
		return Settings{}, err
	}
	bucketURL := endpoint + "/" + bucket
	// AWS's certificate covers a bucket as a host only if its name is one plain label.
	if isAWS && !strings.ContainsAny(bucket, "._") && bucket == strings.ToLower(bucket) {
		bucketURL = strings.Replace(endpoint, "://", "://"+bucket+".", 1)
	}
	credentials := aws.NewCredentialsCache(renewing(p.credentials(client)), func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = time.Minute })
	return Settings{Bucket: bucket, Prefix: prefix, BucketURL: bucketURL, Region: p.region(), Client: client, Credentials: credentials}, nil
}
